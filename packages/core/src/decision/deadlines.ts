import type { Kind } from '../objects/kind.js';
import type { KubeObject } from '../objects/object.js';
import { remove, type Write } from './plan.js';
import type { View } from './view.js';

type Timer = Pick<View, 'reached'>;

/** Whether `seconds` have passed since a stored timestamp. Without either, or if negative, they never do. */
export function elapsed(
  timer: Timer,
  since: string | undefined,
  seconds: number | undefined,
): boolean {
  if (since === undefined || seconds === undefined || seconds < 0) return false;
  return timer.reached(Date.parse(since) + seconds * 1000);
}

/** The write that deletes a finished object once its time to live is over; until then, none. */
export function deleteAfterTtl<T extends KubeObject>(
  timer: Timer,
  kind: Kind<T>,
  object: T,
  ttl: { readonly finishedAt: string | undefined; readonly seconds: number | undefined },
): Write[] {
  if (!elapsed(timer, ttl.finishedAt, ttl.seconds)) return [];
  // The TTL may have been extended since it was read.
  return [remove(kind, object, { propagation: 'Foreground', ifUnchanged: true })];
}
