import type { Workload } from '@headway-k8s/api';
import { evictionOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';

export const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

export const priorityOf = (workload: Workload) => workload.spec?.priority ?? 0;

/** Times have whole seconds, so within one the name decides. */
export function byIdentity({ metadata: a }: Workload, { metadata: b }: Workload): number {
  return compareText(a.name, b.name) || compareText(a.uid, b.uid);
}

export interface Order {
  readonly queuedAt: (workload: Workload) => string;
  readonly compare: (a: Workload, b: Workload) => number;
}

/** An eviction for one of these reasons sends a Workload to the back of its priority. */
function resetBy(...reasons: readonly string[]): Order {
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

/** The order that no eviction changes. */
export const SENIORITY = resetBy();

const ORDERS = {
  Eviction: resetBy('AdmissionCheck', 'PodsReadyTimeout'),
  Creation: resetBy('AdmissionCheck'),
};

export function orderFor({ waitForPodsReady }: QueueSettings): Order {
  return ORDERS[waitForPodsReady?.requeuingTimestamp ?? 'Eviction'];
}

/** The index of the first item that is not before the place sought. */
export function placeIn<T>(sorted: readonly T[], isBefore: (item: T) => boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(sorted[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
