// A wait's reason, with what it means, what to do about it, and whether it stalls a job.

/**
 * Narrows `WaitReason` for a whole TypeScript project, so that a reason which no table declares
 * does not compile.
 *
 * @example
 * declare module '@headway-k8s/core' {
 *   interface Register {
 *     waitReason: ReasonIn<typeof CORE_REASONS & typeof MY_REASONS>;
 *   }
 * }
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Register {}

/** One CamelCase word. It is a metric's label, so it must not hold an object's name. */
export type WaitReason = Register extends { waitReason: infer Reason extends string }
  ? Reason
  : string;

/** A kubectl command that helps with a wait. By default it is about the object that waits. */
export interface Command {
  readonly verb: string;
  /** The kind of blocker that it is about, or `blocker` for the first of any kind. */
  readonly about?: string;
  /** A resource such as `localqueues`, for a command about all of them in the namespace. */
  readonly all?: string;
  readonly flags?: readonly string[];
}

export interface Advice {
  /** What to do, in Markdown. */
  readonly advice: string;
  readonly command?: Command;
}

export interface StallRule {
  /** What a policy file calls the rule. By default, the reason. */
  readonly name?: string;
  /** A duration such as `10m`. */
  readonly after: string;
  /**
   * The recommended action: `Retry` if another Node or another try may help, and `Suspend` if a
   * person can fix the job in place.
   */
  readonly remedy: 'Fail' | 'Suspend' | 'Retry';
  /**
   * Set if the wait is a stall only while the job holds quota. Otherwise the job is just queued.
   */
  readonly onlyWithQuota?: boolean;
  /**
   * Set if the wait is for an old child to be deleted. That is no stall while its Pods are in their
   * grace period.
   */
  readonly awaitsDeletion?: boolean;
}

interface ReasonDescription extends Advice {
  /** In Markdown. */
  readonly meaning: string;
  /**
   * Set if the message may quote a refusal by the API server, from which `why` tells who refuses.
   */
  readonly quotesRefusal?: boolean;
  /** Set if only the running operator can meet it, so that `why` believes its annotation. */
  readonly onlyInOperator?: boolean;
  /** The recommended rule, if this wait stalls a job that holds Pods or quota. */
  readonly stall: StallRule | false;
}

/** Descriptions by reason. A key that ends in `…` stands for every reason with that prefix. */
export type Reasons = Readonly<Record<string, ReasonDescription>>;

type Expanded<Key> = Key extends `${infer Start}…` ? `${Start}${string}` : Key;

export type ReasonIn<Table extends Reasons> = Expanded<keyof Table>;

/**
 * Looks a reason up. Returns undefined for an unknown one, as from a later release or another
 * operator.
 */
export function describeReason(reasons: Reasons, reason: string): ReasonDescription | undefined {
  if (Object.hasOwn(reasons, reason)) return reasons[reason];
  const family = Object.keys(reasons).find(
    (key) => key.endsWith('…') && reason.startsWith(key.slice(0, -1)),
  );
  return family === undefined ? undefined : reasons[family];
}

/**
 * The stall rule that all refused creates share. Their reasons differ, as each operator keeps
 * upstream's.
 */
export const CREATION_REFUSED: StallRule = {
  name: 'CreationRefused',
  after: '15m',
  remedy: 'Suspend',
};

export const LIFT_THE_REFUSAL = {
  advice:
    'Free or raise the quota, change the job as the refusal asks, or have the webhook or policy that is named changed.',
  quotesRefusal: true,
} as const;
