import type { Kind } from '../objects/kind.js';
import type { KubeObject } from '../objects/object.js';
import { remove, type Write } from './plan.js';
import type { View } from './view.js';

type Timer = Pick<View, 'reached'>;

/**
 * Whether `seconds` have passed since a stored timestamp. If not, it sets the timer. It is false
 * for ever if either is missing or `seconds` is negative.
 *
 * @example
 * if (elapsed(view, job.status?.startTime, job.spec.activeDeadlineSeconds)) return fail(job);
 */
export function elapsed(
  timer: Timer,
  since: string | undefined,
  seconds: number | undefined,
): boolean {
  if (since === undefined || seconds === undefined || seconds < 0) return false;
  return timer.reached(Date.parse(since) + seconds * 1000);
}

/**
 * Returns the write that deletes a finished object once its time to live is over, and no write
 * before.
 *
 * @example
 * const writes = deleteAfterTtl(view, Task, task, { finishedAt, seconds: task.spec.ttlSeconds });
 */
export function deleteAfterTtl<T extends KubeObject>(
  timer: Timer,
  kind: Kind<T>,
  object: T,
  ttl: { readonly finishedAt: string | undefined; readonly seconds: number | undefined },
): Write[] {
  if (!elapsed(timer, ttl.finishedAt, ttl.seconds)) return [];
  // Require the version that was read, since the TTL may have been extended meanwhile.
  return [remove(kind, object, { propagation: 'Foreground', ifUnchanged: true })];
}
