import { describeBlocker, type Wait } from '../decision/outcome.js';
import type { ApiWrite } from '../decision/plan.js';
import type { WaitReason } from '../decision/reason.js';
import type { Refusal } from '../decision/view.js';
import { messageOf } from '../input/user-error.js';
import { controllerOf, type KubeObject } from '../objects/object.js';
import { ApiError } from '../transport/api-error.js';
import { contentOf, describeWrite, nameWritten, targetOf } from './describe-write.js';
import type { Refusals } from './refusals.js';

const MAX_PREFIX_LENGTH = 58;

interface FailedWrite {
  readonly target: string;
  readonly content: string;
  /** On the monotonic clock. */
  readonly retryAt: number;
  readonly wait: Wait;
  readonly refusal: Refusal | undefined;
  /** Set if a create found its name in use. The name is then read before the create is retried. */
  readonly taken: boolean;
}

/**
 * Masks a generated name in a refusal. It differs on each try, which would make each refusal look
 * new.
 */
function withoutGeneratedName(write: ApiWrite, message: string): string {
  const prefix = write.verb === 'create' && write.manifest.metadata.generateName;
  if (!prefix) return message;
  return message.replace(/"([^"]+)[a-z0-9]{5}"/g, (quoted, start: string) =>
    start === prefix.slice(0, MAX_PREFIX_LENGTH) ? `"${start}*"` : quoted,
  );
}

export function waitFor(write: ApiWrite, error: unknown, reason?: WaitReason): Wait {
  const answered = error instanceof ApiError;
  const terminating = answered && error.hasCause('NamespaceTerminating');
  return {
    reason: reason ?? (terminating ? 'NamespaceTerminating' : (write.refusedAs ?? 'WriteRefused')),
    message: `cannot ${describeWrite(write)}: ${withoutGeneratedName(write, messageOf(error))}`,
    blockers: [{ kind: write.kind.kind, ...nameWritten(write) }],
  };
}

export function nameTaken(write: ApiWrite, holder: KubeObject): Wait {
  const owner = controllerOf(holder);
  const blocker = { kind: write.kind.kind, ...nameWritten(write) };
  const state = holder.metadata.deletionTimestamp ? 'is still being deleted' : 'already exists';
  const whose = owner ? `belongs to ${owner.kind} ${owner.name}` : 'has no owner';
  const message = `${describeBlocker(blocker)} ${state} and ${whose}`;
  return { reason: 'NameTaken', message, blockers: [blocker] };
}

/** One object's failed writes, so that a wake-up for something else does not send them again. */
export class FailedWrites {
  private readonly byWrite = new Map<string, FailedWrite>();

  constructor(private readonly refusals: Refusals) {}

  get isEmpty(): boolean {
    return this.byWrite.size === 0;
  }

  /** The time of the earliest retry that is still to come. */
  nextRetry(now: number): number {
    return Math.min(
      ...[...this.byWrite.values()].map(({ retryAt }) => retryAt).filter((at) => at > now),
    );
  }

  /**
   * The failure of this same write, if any. A write with other content is a new one, and goes at
   * once.
   */
  of(write: ApiWrite): FailedWrite | undefined {
    const failure = this.isEmpty ? undefined : this.byWrite.get(describeWrite(write));
    return failure && failure.content === contentOf(write) ? failure : undefined;
  }

  record(
    write: ApiWrite,
    error: unknown,
    details: Pick<FailedWrite, 'retryAt' | 'wait' | 'taken'>,
  ): void {
    const refusal = error instanceof ApiError && !details.taken ? error : undefined;
    this.set(describeWrite(write), {
      ...details,
      refusal,
      target: targetOf(write),
      content: contentOf(write),
    });
  }

  clear(write: ApiWrite): void {
    if (!this.isEmpty) this.set(describeWrite(write), undefined);
  }

  /**
   * Forgets failed writes that are no longer planned, but only after their backoff. Otherwise a
   * decision that drops a refused write would see no refusal, and plan it again at once.
   */
  keepOnly(planned: readonly ApiWrite[], now: number): void {
    if (this.isEmpty) return;
    const wanted = new Set(planned.map(describeWrite));
    for (const [id, { retryAt }] of this.byWrite)
      if (!wanted.has(id) && retryAt <= now) this.set(id, undefined);
  }

  private set(id: string, next: FailedWrite | undefined): void {
    const old = this.byWrite.get(id);
    if (next) this.byWrite.set(id, next);
    else this.byWrite.delete(id);
    const target = (next ?? old)?.target;
    if (target) this.refusals.replace(target, old?.refusal, next?.refusal);
  }
}
