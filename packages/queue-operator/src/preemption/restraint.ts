// Policies can let Workloads take quota from each other in a ring, as when two shares are equal.
// All in such a ring are soon preempted often, and between those only the senior may preempt.
// Seniority is a fixed order, so the ring ends.
import type { Workload } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { SENIORITY } from '../scheduler/order.js';

const OFTEN = 3;
const MOST_DOUBLINGS = 14;

function timesPreempted({ status }: Workload): number {
  const evictions = status?.schedulingStats?.evictions ?? [];
  return evictions.reduce(
    (sum, { reason, count }) => sum + (reason === 'Preempted' ? count : 0),
    0,
  );
}

/** It lapses, so that no queue loses its claim for good, and doubles, so that long jobs get done. */
export function restrainedUntil(workload: Workload): number | undefined {
  const last = trueCondition(workload.status?.conditions, 'Preempted');
  const times = timesPreempted(workload);
  if (!last || times < OFTEN) return undefined;
  return Date.parse(last.lastTransitionTime) + 2 ** Math.min(times, MOST_DOUBLINGS) * 60_000;
}

export function isSafeFromRestrained(victim: Workload, preemptor: Workload): boolean {
  return timesPreempted(victim) >= OFTEN && SENIORITY.compare(victim, preemptor) < 0;
}
