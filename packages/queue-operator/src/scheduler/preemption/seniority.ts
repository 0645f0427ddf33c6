// The rule that makes preemption end. Fair sharing and reclaiming can let Workloads preempt each
// other in a loop, so between two that have both been preempted often, only the senior may preempt.
// Seniority is a fixed order and the counts never fall, so the most senior of a loop comes to run.
import type { Workload } from '@headway-k8s/api';
import { SENIORITY } from '../../model/workload/order.js';

/** How many preemptions count as often. It takes more to stop a queue reclaiming its own quota. */
const OFTEN = { borrowing: 3, withinNominal: 10 };

/**
 * A Workload's preemption count, rounded down to a threshold so that it splits few equivalence
 * classes.
 */
export function preemptedTier({ status }: Workload): number {
  const times = (status?.schedulingStats?.evictions ?? []).reduce(
    (sum, { reason, count }) => sum + (reason === 'Preempted' ? count : 0),
    0,
  );
  return [OFTEN.withinNominal, OFTEN.borrowing].find((often) => times >= often) ?? 0;
}

export function isProtectedBySeniority(
  victim: Workload,
  preemptor: Workload,
  wouldBorrow: boolean,
): boolean {
  const often = wouldBorrow ? OFTEN.borrowing : OFTEN.withinNominal;
  return (
    preemptedTier(preemptor) >= often &&
    preemptedTier(victim) >= often &&
    SENIORITY.compare(victim, preemptor) < 0
  );
}
