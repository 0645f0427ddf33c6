import type { PreemptionStrategy } from '../../config/settings.js';
import { sideOf, type Member } from '../quota/cohort-node.js';
import { compareShares, shareOf, tournament } from '../quota/fair-sharing.js';
import { inVictimOrder } from './candidates.js';
import type { Candidate, Search, Victim } from './search.js';

/** The candidates of one queue. */
interface Pile {
  readonly member: Member;
  /** The last is the next victim. */
  readonly left: Candidate[];
  readonly refused: Candidate[];
}

function pileOf(candidates: readonly Candidate[]): Pile[] {
  const [first] = candidates;
  return first ? [{ member: first.member, left: candidates.toReversed(), refused: [] }] : [];
}

/** The queue that is reached by going down the tree by the highest share. */
function greediest(piles: readonly Pile[], search: Search): Pile | undefined {
  const { books, preemptor } = search;
  const isOwn = ({ member }: Candidate) => Number(member === preemptor.member);
  return tournament(
    piles.filter(({ member, left }) => left.length > 0 && search.isExposed(member)),
    ({ left }, side) => ({ share: shareOf(side, books), next: left.at(-1) as Candidate }),
    (a, b) =>
      compareShares(b.share, a.share) ||
      isOwn(a.next) - isOwn(b.next) ||
      inVictimOrder(a.next.workload, b.next.workload),
  );
}

/** Takes the first of a pile that the strategy allows. Shares are those of the two sides. */
function takeIfFair(pile: Pile, strategy: PreemptionStrategy, search: Search): void {
  const { books, preemptor } = search;
  const [mine = preemptor.member] = sideOf(preemptor.member, pile.member);
  const [theirs = pile.member] = sideOf(pile.member, preemptor.member);
  const myShare = shareOf(mine, books);
  const lead = () => compareShares(shareOf(theirs, books), myShare);
  const initialLead = lead();
  const allows = ({ member, charge }: Candidate) =>
    strategy === 'LessThanInitialShare'
      ? initialLead > 0
      : initialLead >= 0 && books.supposing(member, charge, -1n, lead) >= 0;

  for (let next = pile.left.pop(); next; next = pile.left.pop()) {
    if (allows(next)) {
      search.take({ ...next, reason: 'InCohortFairSharing' });
      return;
    }
    pile.refused.push(next);
  }
}

export function fairVictims(
  search: Search,
  strategies: readonly PreemptionStrategy[],
): Victim[] | undefined {
  const { preemptor, books, contested } = search;
  const isWithinNominal = !books.borrows(preemptor.member, contested);
  let piles = search.candidates().flatMap(pileOf);

  for (const [round, strategy] of strategies.entries()) {
    while (!search.fits()) {
      const pile = greediest(piles, search);
      if (!pile) break;
      const isOwn = pile.member === preemptor.member;
      const reason = isOwn ? 'InClusterQueue' : 'InCohortReclamation';
      if (isOwn || isWithinNominal) search.take({ ...(pile.left.pop() as Candidate), reason });
      else takeIfFair(pile, strategy, search);
      // Each would leave its queue with less than the preemptor's has, so a queue gives only one.
      if (round > 0) pile.left.length = 0;
    }
    piles = piles.flatMap(({ refused }) => pileOf(refused));
  }
  return search.conclude();
}
