// Preemption for priority alone never cycles. Shares, and quota that is both lent and borrowed,
// can let Workloads take from each other in a ring. All in a ring are soon preempted often, and
// between those only the senior may preempt. None passes what is held for a preemptor.
// Seniority is a fixed order and counts never fall, so the most senior of a ring comes to run undisturbed.
import type { Workload } from '@headway-k8s/api';
import { SENIORITY } from '../../model/workload/order.js';

/** How many preemptions are often. A queue gives up the claim to its own quota last. */
const OFTEN = { borrower: 3, owner: 10 };

/** How often it has been preempted, rounded down so that few lookalikes are told apart by it. */
export function restraintOf({ status }: Workload): number {
  const times = (status?.schedulingStats?.evictions ?? []).reduce(
    (sum, { reason, count }) => sum + (reason === 'Preempted' ? count : 0),
    0,
  );
  return [OFTEN.owner, OFTEN.borrower].find((often) => times >= often) ?? 0;
}

export function isShielded(victim: Workload, preemptor: Workload, wouldBorrow: boolean): boolean {
  const often = wouldBorrow ? OFTEN.borrower : OFTEN.owner;
  return (
    restraintOf(preemptor) >= often &&
    restraintOf(victim) >= often &&
    SENIORITY.compare(victim, preemptor) < 0
  );
}
