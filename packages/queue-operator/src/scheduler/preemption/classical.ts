// Preemption by priority and to reclaim quota, for when fair sharing is off.
import { priorityOf } from '../../model/workload/order.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { amountAt } from '../quota/flavor-resource.js';
import { inVictimOrder } from './candidates.js';
import type { PreemptionPolicies, Victim, VictimSearch } from './search.js';

export function preemptsToBorrow({ borrowWithinCohort }: PreemptionPolicies): boolean {
  return borrowWithinCohort?.policy === 'LowerPriority';
}

/** The classes of candidate, in the order in which they are taken. */
const Rank = {
  /** The preemptor fits the quota of a subtree that the candidate is outside of. */
  HierarchicalReclaim: 0,
  OtherQueue: 1,
  OwnQueue: 2,
};

interface RankedCandidate extends Victim {
  readonly rank: number;
  /** Whether a preemptor that ends up borrowing may evict this candidate. */
  readonly forBorrower: boolean;
}

function candidatesIn(node: CohortNode, search: VictimSearch): RankedCandidate[] {
  const { preemptor, requested } = search;
  const isHierarchical = search.hasOwnQuota(node, requested);
  const { maxPriorityThreshold = Infinity } = preemptor.policies.borrowWithinCohort ?? {};
  const highest = Math.min(maxPriorityThreshold, priorityOf(preemptor.workload) - 1);

  return search.candidatesIn(node).map(({ workload, quantities, placed }): RankedCandidate => {
    const ranked = (rank: number, reason: Victim['reason'], forBorrower = true) => ({
      workload,
      quantities,
      placed,
      node,
      rank,
      reason,
      forBorrower,
    });
    if (node === preemptor.node) return ranked(Rank.OwnQueue, 'InClusterQueue');
    if (isHierarchical) return ranked(Rank.HierarchicalReclaim, 'InCohortReclamation');
    return preemptsToBorrow(preemptor.policies) && priorityOf(workload) <= highest
      ? ranked(Rank.OtherQueue, 'InCohortReclaimWhileBorrowing')
      : ranked(Rank.OtherQueue, 'InCohortReclamation', false);
  });
}

/** Priority and age say whose turn it is among the queues, and each queue's own order says who goes. */
function inOrderOfEviction(search: VictimSearch): RankedCandidate[] {
  const byQueue = new Map(search.queues().map((queue) => [queue, candidatesIn(queue, search)]));
  const all = [...byQueue.values()].flat();
  if (byQueue.size === 1) return all;
  for (const candidates of byQueue.values()) candidates.reverse();
  return all
    .sort((a, b) => a.rank - b.rank || inVictimOrder(a.workload, b.workload))
    .flatMap(({ node }) => byQueue.get(node)?.pop() ?? []);
}

/** For each attempt in turn, whether the preemptor may end up borrowing. */
function attempts(candidates: readonly RankedCandidate[], search: VictimSearch): boolean[] {
  const { preemptor, capacity, needingPreemption } = search;
  if (candidates.every(({ rank }) => rank === Rank.OwnQueue)) return [true];
  if (preemptsToBorrow(preemptor.policies)) return [true, false];
  const wasFull = needingPreemption.some(
    (fr) => capacity.quota.unused(preemptor.node, fr) + amountAt(preemptor.quantities, fr) <= 0n,
  );
  if (wasFull) return [true];
  return candidates[0]?.rank === Rank.HierarchicalReclaim ? [true, false] : [false, true];
}

export function classicalVictims(search: VictimSearch): Victim[] | undefined {
  const candidates = inOrderOfEviction(search);
  for (const mayBorrow of attempts(candidates, search)) {
    const fits = () => search.fits(mayBorrow);
    const taken: Victim[] = [];
    for (const candidate of candidates) {
      if (mayBorrow && !candidate.forBorrower) continue;
      if (!search.isPreemptible(candidate.node, candidate)) continue;
      search.capacity.remove(candidate);
      taken.push(candidate);
      if (fits()) break;
    }
    const victims = fits() ? search.sparing(taken, fits, (needed) => needed) : undefined;
    for (const victim of taken) search.capacity.add(victim);
    if (victims) return victims;
  }
  return undefined;
}
