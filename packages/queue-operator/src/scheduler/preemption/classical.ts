import { priorityOf } from '../../model/workload/order.js';
import { sideOf } from '../quota/cohort-node.js';
import { amountAt, type Charge } from '../quota/flavor-resource.js';
import { inVictimOrder } from './candidates.js';
import type { Candidate, Policies, Search, Victim } from './search.js';

export function preemptsToBorrow({ borrowWithinCohort }: Policies): boolean {
  return borrowWithinCohort?.policy === 'LowerPriority';
}

/** In the order they are taken. */
const Ground = {
  /** The preemptor fits the quota of its own side of the tree. */
  PriorClaim: 0,
  OtherQueue: 1,
  OwnQueue: 2,
};

interface Option extends Victim {
  readonly ground: number;
  /** Whether it may be taken by a preemptor that ends up borrowing. */
  readonly forBorrower: boolean;
}

function optionsIn(candidates: readonly Candidate[], search: Search): Option[] {
  const { preemptor, books, cells } = search;
  const { member = preemptor.member } = candidates[0] ?? {};
  const hasPriorClaim = sideOf(preemptor.member, member).some((at) => !books.borrows(at, cells));
  const { maxPriorityThreshold = Infinity } = preemptor.policies.borrowWithinCohort ?? {};
  const highest = Math.min(maxPriorityThreshold, priorityOf(preemptor.workload) - 1);

  return candidates.map((candidate): Option => {
    const option = (ground: number, reason: Victim['reason'], forBorrower = true) => ({
      ...candidate,
      ground,
      reason,
      forBorrower,
    });
    if (member === preemptor.member) return option(Ground.OwnQueue, 'InClusterQueue');
    if (hasPriorClaim) return option(Ground.PriorClaim, 'InCohortReclamation');
    return preemptsToBorrow(preemptor.policies) && priorityOf(candidate.workload) <= highest
      ? option(Ground.OtherQueue, 'InCohortReclaimWhileBorrowing')
      : option(Ground.OtherQueue, 'InCohortReclamation', false);
  });
}

/** For each try, whether the preemptor may end up borrowing. */
function tries(options: readonly Option[], charge: Charge, search: Search): boolean[] {
  const { preemptor, books, contested } = search;
  if (options.every(({ ground }) => ground === Ground.OwnQueue)) return [true];
  if (preemptsToBorrow(preemptor.policies)) return [true, false];
  const wasFull = contested.some(
    (cell) => books.unused(preemptor.member, cell) + amountAt(charge, cell) <= 0n,
  );
  if (wasFull) return [true];
  return options[0]?.ground === Ground.PriorClaim ? [true, false] : [false, true];
}

export function classicalVictims(search: Search, charge: Charge): Victim[] | undefined {
  const options = search
    .candidates()
    .flatMap((candidates) => optionsIn(candidates, search))
    .sort((a, b) => a.ground - b.ground || inVictimOrder(a.workload, b.workload));

  for (const mayBorrow of tries(options, charge, search)) {
    for (const option of options) {
      if ((mayBorrow && !option.forBorrower) || !search.isExposed(option.member)) continue;
      search.take(option);
      if (search.fits(mayBorrow)) break;
    }
    const victims = search.conclude(mayBorrow);
    if (victims) return victims;
  }
  return undefined;
}
