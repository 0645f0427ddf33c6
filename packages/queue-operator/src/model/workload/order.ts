// The order of Workloads in a queue, which is `workload.Ordering` in Kueue.
import type { Workload } from '@headway-k8s/api';
import { evictionOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';

export const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

export const priorityOf = (workload: Workload) => workload.spec?.priority ?? 0;

/** Breaks ties by name, as stored times have only whole seconds. */
export function byIdentity({ metadata: a }: Workload, { metadata: b }: Workload): number {
  return compareText(a.name, b.name) || compareText(a.uid, b.uid);
}

export interface Ordering {
  readonly queuedAt: (workload: Workload) => string;
  readonly compare: (a: Workload, b: Workload) => number;
}

/**
 * The ordering in which an eviction for one of these reasons sends a Workload to the back of its
 * priority.
 */
function resetBy(...reasons: readonly string[]): Ordering {
  const queuedAt = (workload: Workload) => {
    const eviction = evictionOf(workload);
    return eviction && reasons.includes(eviction.reason)
      ? eviction.lastTransitionTime
      : workload.metadata.creationTimestamp;
  };
  const compare = (a: Workload, b: Workload) =>
    priorityOf(b) - priorityOf(a) || compareText(queuedAt(a), queuedAt(b)) || byIdentity(a, b);
  return { queuedAt, compare };
}

const ORDERINGS = {
  Eviction: resetBy('AdmissionCheck', 'PodsReadyTimeout'),
  Creation: resetBy('AdmissionCheck'),
};

export function orderingFor({ waitForPodsReady }: QueueSettings): Ordering {
  return ORDERINGS[waitForPodsReady?.requeuingTimestamp ?? 'Eviction'];
}

/** Binary search: the index of the first item for which `isBefore` is false. */
export function lowerBound<T>(sorted: readonly T[], isBefore: (item: T) => boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(sorted[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
