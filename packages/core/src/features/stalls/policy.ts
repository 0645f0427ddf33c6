// The admin's policy, from an operator's flags.
import Type, { type Static, type TProperties } from 'typebox';
import type { RateLimit } from '../../decision/plan.js';
import { describeReason, type Reasons, type StallRule } from '../../decision/reason.js';
import {
  readFlags,
  Takes,
  type Flags,
  type OperatorSettings,
  type OwnFlag,
} from '../../decision/settings.js';
import { parseDocuments } from '../../input/documents.js';
import { parseDuration } from '../../input/duration.js';
import type { FieldError } from '../../objects/field-errors.js';
import { withoutNulls } from '../../objects/object.js';
import { schemaErrors } from '../../objects/schema-errors.js';
import { CORE_REASONS } from './reasons.js';

export type Remedy = StallRule['remedy'];
export type StallAction = Remedy | 'Report';

export const CHOICES = ['Report', 'Fail', 'Suspend', 'Retry', 'Recommended'] as const;
export type Choice = (typeof CHOICES)[number];

export interface Rule extends Omit<StallRule, 'after'> {
  readonly timeoutMs: number;
  readonly action: Choice;
}

export interface StallPolicy {
  /** Undefined for a wait that is no stall, which is never acted on. */
  ruleFor(reason: string): Rule | undefined;
  readonly maxRetries: number;
  readonly rateLimit: RateLimit;
  /** The most that a namespace or a job may ask for. */
  readonly overrides: { readonly maxTimeoutMs: number; readonly actions: readonly Choice[] };
  readonly readsLogs: boolean;
  readonly forceDeleteAfterMs: number | undefined;
  /** How long a restart waits for another Node than the one it failed on. Undefined if it avoids none. */
  readonly avoidFailedNodesMs: number | undefined;
}

const FLAGS = {
  file: {
    name: 'stall-policy',
    ...Takes.text('file'),
    help: 'What to do about [stalled jobs](stalls.md). Without it, they are only reported.',
  },
  readsLogs: {
    name: 'read-pod-logs',
    ...Takes.boolean,
    default: 'true',
    help: "Honour `headway.dev/progress-timeout`, which needs the right to read Pods' logs.",
  },
  forceDeleteAfterMs: {
    name: 'force-delete-after',
    ...Takes.duration(),
    help: "Force-delete a job's terminating Pods once their Node has been silent this long. Without it, that is never done.",
  },
  avoidFailedNodesMs: {
    name: 'avoid-failed-nodes',
    ...Takes.duration({ aboveZero: true }),
    help: "[Keep a job's restarts off the Node that it failed on](bad-nodes.md#a-jobs-own-restarts), and wait this long at most for another. Without it, that is never done.",
  },
} satisfies Flags;
const FILE = FLAGS.file.name;

export const STALL_FLAGS: readonly OwnFlag[] = Object.values(FLAGS);

const block = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties), { additionalProperties: false });
const choice = Type.Enum(CHOICES);
// Checked as it is read, so that a bare number gets the same message as any other mistake.
const duration = Type.Unknown();

const PolicyFile = block({
  version: Type.Enum([1]),
  action: choice,
  rules: Type.Record(Type.String(), block({ timeout: duration, action: choice })),
  maxRetries: Type.Integer({ minimum: 0, maximum: 100 }),
  rateLimit: block({ actions: Type.Integer({ minimum: 1 }), per: duration }),
  overrides: block({ maxTimeout: duration, actions: Type.Array(choice) }),
});

export const A_YEAR_MS = 365 * 24 * 3_600_000;
export const NOT_A_DURATION = 'must be a duration such as 90s or 10m';

export function readStallPolicy(
  settings: OperatorSettings,
  ownReasons?: Reasons,
): StallPolicy | FieldError[] {
  const reasons: Reasons = { ...CORE_REASONS, ...ownReasons };
  const ruleNames = new Set(
    Object.entries(reasons).flatMap(([reason, { stall }]) => (stall ? [stall.name ?? reason] : [])),
  );
  const errors: FieldError[] = [];
  const { file: text = '', ...flags } = readFlags(FLAGS, settings, errors);
  const inFile = (field: string) => (field ? `--${FILE}: ${field}` : `--${FILE}`);
  const [document, another] = parseDocuments(text, `--${FILE}`);
  if (another) return [{ field: inFile(''), message: 'must hold one document' }];
  const value = document ? withoutNulls(document.value) : {};
  for (const { field, message } of schemaErrors(PolicyFile, value))
    errors.push({ field: inFile(field), message });
  if (errors.length > 0) return errors;

  const ms = (field: string, given: unknown, least = 0): number => {
    const parsed =
      typeof given === 'string' || given === 0 ? parseDuration(String(given)) : undefined;
    if (parsed === undefined) errors.push({ field, message: NOT_A_DURATION });
    else if (parsed < least || parsed > A_YEAR_MS)
      errors.push({ field, message: `must be between ${least / 1000}s and a year` });
    return parsed ?? 0;
  };
  const file = value as Static<typeof PolicyFile>;
  const { action = 'Report', rules = {}, maxRetries = 3, rateLimit, overrides } = file;
  for (const [name, { timeout = '0s' }] of Object.entries(rules)) {
    ms(inFile(`rules.${name}.timeout`), timeout);
    if (ruleNames.has(name)) continue;
    const message = `is not a stall; those are ${[...ruleNames].sort().join(', ')}`;
    errors.push({ field: inFile(`rules.${name}`), message });
  }

  const policy: StallPolicy = {
    ruleFor(reason) {
      const stall = describeReason(reasons, reason)?.stall;
      if (!stall) return undefined;
      const own = rules[stall.name ?? reason];
      const timeoutMs = ms('', own?.timeout ?? stall.after);
      return { ...stall, timeoutMs, action: own?.action ?? action };
    },
    maxRetries,
    rateLimit: {
      actions: rateLimit?.actions ?? 10,
      perMs: ms(inFile('rateLimit.per'), rateLimit?.per ?? '10m', 1000),
    },
    overrides: {
      maxTimeoutMs: ms(inFile('overrides.maxTimeout'), overrides?.maxTimeout ?? '24h'),
      actions: overrides?.actions ?? CHOICES,
    },
    ...flags,
  };
  return errors.length > 0 ? errors : policy;
}
