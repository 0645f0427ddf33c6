// The search for victims under fair sharing. It takes them from the highest share, as Kueue does,
// and if that finds no fair set it tries the others.
import type { PreemptionStrategy } from '../../config/settings.js';
import { lowerBound } from '../../model/workload/order.js';
import { totalUsage } from '../quota/capacity.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { compareShares, shareOf, tournament } from '../quota/fair-sharing.js';
import { quantitiesKey } from '../quota/flavor-resource.js';
import { inVictimOrder } from './candidates.js';
import { FairRule } from './fair-rule.js';
import type { Candidate, Victim, VictimSearch } from './search.js';

/** The candidates of one queue, in victim order. */
interface TargetQueue {
  readonly node: CohortNode;
  readonly candidates: readonly Candidate[];
}

/** How many more checks of a victim one Workload may cost, beyond the first choice of victims. */
export interface Budget {
  checksLeft: number;
}

/**
 * Narrows each queue to the candidates that `narrow` could allow at best: with all gone that are
 * nearer to the preemptor. Returns the nearest first, or nothing if they cannot make room.
 */
function atBest(
  rule: FairRule,
  queues: readonly CohortNode[],
  narrow: (queue: CohortNode) => readonly Candidate[],
): TargetQueue[] {
  const distance = Math.min(...queues.map((queue) => rule.distanceTo(queue)));
  const isNearest = (queue: CohortNode) => rule.distanceTo(queue) === distance;
  const nearest = queues
    .filter(isNearest)
    .map((node) => ({ node, candidates: narrow(node) }))
    .filter(({ candidates }) => candidates.length > 0);
  const totals = nearest.map(({ node, candidates }) => totalUsage(node, candidates));
  return rule.search.capacity.without(totals, () => {
    const farther = queues.filter((queue) => !isNearest(queue));
    const rest = farther.length > 0 ? atBest(rule, farther, narrow) : [];
    return rest.length > 0 || rule.search.fits() ? [...nearest, ...rest] : [];
  });
}

interface Remaining {
  readonly node: CohortNode;
  /** In reverse order, so that `pop` gives the next victim. */
  readonly left: Candidate[];
}

/** The queue that is reached by going down the tree by the highest share. */
function nextTarget(targets: readonly Remaining[], search: VictimSearch): Remaining | undefined {
  const { capacity, preemptor } = search;
  const isOwn = ({ node }: Candidate) => Number(node === preemptor.node);
  return tournament(
    targets.filter(({ left }) => left.length > 0),
    ({ left }, subtree) => ({ share: shareOf(subtree, capacity), next: left.at(-1) as Candidate }),
    (a, b) =>
      compareShares(b.share, a.share) ||
      isOwn(a.next) - isOwn(b.next) ||
      inVictimOrder(a.next.workload, b.next.workload),
  );
}

/** Goes once through the candidates, and removes those that the strategy allows until there is room. */
function takeInTurn(
  queues: readonly TargetQueue[],
  strategy: PreemptionStrategy,
  rule: FairRule,
  taken: Set<Candidate>,
): void {
  const { search } = rule;
  const targets = queues.map(({ node, candidates }) => ({
    node,
    left: candidates.filter((one) => !taken.has(one)).reverse(),
  }));
  const isAllowed = (one: Candidate) =>
    search.capacity.without([one], () => rule.allows([one], [strategy]));
  while (!search.fits()) {
    const target = nextTarget(targets, search);
    if (!target) return;
    const { node, left } = target;
    const isOpen = search.isPreemptible(node) && rule.isOpen(node);
    // Those before it in victim order were not allowed, and are dropped with it.
    const index = isOpen ? left.findLastIndex(isAllowed) : -1;
    const victim = left[index];
    left.length = Math.max(0, index);
    if (!victim) continue;
    search.capacity.remove(victim);
    taken.add(victim);
  }
}

function byHighestShare(queues: readonly TargetQueue[], rule: FairRule): Victim[] | undefined {
  const { search } = rule;
  const taken = new Set<Candidate>();
  for (const strategy of rule.strategies) {
    // A victim on the preemptor's side lowers its share, so one that was spared may now be allowed.
    for (let before = -1; before < taken.size && !search.fits();) {
      before = taken.size;
      takeInTurn(queues, strategy, rule, taken);
    }
  }
  const victims = search.fits() ? rule.settle([...taken]) : undefined;
  for (const victim of taken) search.capacity.add(victim);
  return victims;
}

/** Groups the candidates of a queue that hold the same, as it only matters how many of those go. */
function groupAlike(candidates: readonly Candidate[]): [Candidate, ...Candidate[]][] {
  const groups = new Map<string, [Candidate, ...Candidate[]]>();
  for (const candidate of candidates) {
    const key = quantitiesKey(candidate.quantities);
    if (!groups.get(key)?.push(candidate)) groups.set(key, [candidate]);
  }
  return [...groups.values()];
}

/** As many of some candidates that are alike as could go if no other of their side did. */
function mostAllowed(alike: readonly [Candidate, ...Candidate[]], rule: FairRule): Candidate[] {
  const [first] = alike;
  const allows = (count: number) => {
    const all = totalUsage(first.node, alike.slice(0, count));
    return rule.search.capacity.without([all], () => rule.allows([first]));
  };
  const counts = alike.map((_, index) => index + 1);
  return alike.slice(0, lowerBound(counts, allows));
}

/**
 * Tries each set of victims. The nearest come first, so the preemptor's share is final by the time
 * that a side is judged, and a set that is unfair cannot become fair by growing.
 */
function byTryingAll(
  open: readonly TargetQueue[],
  rule: FairRule,
  budget: Budget,
): Victim[] | undefined {
  const { search } = rule;
  const candidatesIn = new Map(open.map(({ node, candidates }) => [node, candidates]));
  const groups = atBest(rule, [...candidatesIn.keys()], (queue) =>
    groupAlike(candidatesIn.get(queue) ?? []).flatMap((alike) => mostAllowed(alike, rule)),
  )
    .flatMap(({ candidates }) => groupAlike(candidates))
    .map((alike) => ({ alike, side: rule.sideOf(alike[0].node), count: 0 }));
  const taken: { readonly victim: Candidate; readonly group: (typeof groups)[number] }[] = [];

  function judge(index: number, side: CohortNode): Victim[] | undefined {
    const ofSide = taken.flatMap(({ group }) => (group.side === side ? [group.alike[0]] : []));
    budget.checksLeft -= new Set(ofSide).size;
    if (!rule.allows(ofSide)) return undefined;
    if (!search.fits()) return growFrom(index);
    budget.checksLeft -= taken.length;
    return rule.settle(taken.map(({ victim }) => victim));
  }
  function growFrom(first: number): Victim[] | undefined {
    for (let index = first; index < groups.length && budget.checksLeft > 0; index++) {
      const group = groups[index];
      const victim = group?.alike[group.count];
      if (!victim) continue;
      group.count++;
      taken.push({ victim, group });
      const victims = search.capacity.without([victim], () => judge(index, group.side));
      taken.pop();
      group.count--;
      if (victims) return victims;
    }
    return undefined;
  }
  return growFrom(0);
}

export function fairVictims(
  search: VictimSearch,
  strategies: readonly PreemptionStrategy[],
  budget: Budget,
): Victim[] | undefined {
  const rule = new FairRule(search, strategies);
  const open = atBest(rule, search.queues(), (queue) =>
    rule.isOpen(queue) ? search.candidatesIn(queue) : [],
  );
  if (open.length === 0) return undefined;
  return byHighestShare(open, rule) ?? byTryingAll(open, rule, budget);
}
