// Preemption under fair sharing, where victims come from the highest share.
import type { PreemptionStrategy } from '../../config/settings.js';
import { belowCommonAncestor, type CohortNode } from '../quota/cohort-node.js';
import { compareShares, shareOf, tournament } from '../quota/fair-sharing.js';
import { inVictimOrder } from './candidates.js';
import type { Candidate, Victim, VictimSearch } from './search.js';

/** The candidates of one queue. */
interface TargetQueue {
  readonly node: CohortNode;
  /** In reverse order, so that `pop` gives the next victim. */
  readonly left: Candidate[];
  /** The candidates that this strategy spared, which the next one tries again. */
  readonly spared: Candidate[];
}

function asTargetQueue(candidates: readonly Candidate[]): TargetQueue[] {
  const [first] = candidates;
  return first ? [{ node: first.node, left: candidates.toReversed(), spared: [] }] : [];
}

/** The queue that is reached by going down the tree by the highest share. */
function nextTarget(
  targets: readonly TargetQueue[],
  search: VictimSearch,
): TargetQueue | undefined {
  const { capacity, preemptor } = search;
  const isOwn = ({ node }: Candidate) => Number(node === preemptor.node);
  return tournament(
    targets.filter(({ node, left }) => left.length > 0 && search.isPreemptible(node)),
    ({ left }, subtree) => ({ share: shareOf(subtree, capacity), next: left.at(-1) as Candidate }),
    (a, b) =>
      compareShares(b.share, a.share) ||
      isOwn(a.next) - isOwn(b.next) ||
      inVictimOrder(a.next.workload, b.next.workload),
  );
}

/**
 * Takes a queue's first candidate that the strategy allows. Shares are compared just below the
 * common cohort.
 */
function takeIfFair(target: TargetQueue, strategy: PreemptionStrategy, search: VictimSearch): void {
  const { capacity, preemptor } = search;
  const [preemptorSubtree = preemptor.node] = belowCommonAncestor(preemptor.node, target.node);
  const [targetSubtree = target.node] = belowCommonAncestor(target.node, preemptor.node);
  const preemptorShare = shareOf(preemptorSubtree, capacity);
  const compareToPreemptor = () => compareShares(shareOf(targetSubtree, capacity), preemptorShare);
  const initial = compareToPreemptor();
  const allows = (candidate: Candidate) =>
    strategy === 'LessThanInitialShare'
      ? initial > 0
      : initial >= 0 && capacity.without([candidate], compareToPreemptor) >= 0;

  for (let next = target.left.pop(); next; next = target.left.pop()) {
    if (allows(next)) {
      search.take({ ...next, reason: 'InCohortFairSharing' });
      return;
    }
    target.spared.push(next);
  }
}

export function fairVictims(
  search: VictimSearch,
  strategies: readonly PreemptionStrategy[],
): Victim[] | undefined {
  const { preemptor, capacity, needingPreemption } = search;
  const isWithinNominal = !capacity.quota.borrows(preemptor.node, needingPreemption);
  let targets = search.candidates().flatMap(asTargetQueue);

  for (const [index, strategy] of strategies.entries()) {
    while (!search.fits()) {
      const target = nextTarget(targets, search);
      if (!target) break;
      const isOwn = target.node === preemptor.node;
      const reason = isOwn ? 'InClusterQueue' : 'InCohortReclamation';
      if (isOwn || isWithinNominal) search.take({ ...(target.left.pop() as Candidate), reason });
      else takeIfFair(target, strategy, search);
      // The second strategy takes one victim from a queue, as that leaves its share below the
      // preemptor's.
      if (index > 0) target.left.length = 0;
    }
    targets = targets.flatMap(({ spared }) => asTargetQueue(spared));
  }
  return search.fillBack();
}
