// Which sets of victims fair sharing allows. It judges where a preemption ends, and not the steps
// that led there, so sparing a victim cannot make it unfair.
import type { PreemptionStrategy } from '../../config/settings.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { compareShares, shareOf } from '../quota/fair-sharing.js';
import type { Candidate, Victim, VictimSearch } from './search.js';

export class FairRule {
  constructor(
    readonly search: VictimSearch,
    readonly strategies: readonly PreemptionStrategy[],
  ) {}

  /** 0 for the preemptor's own queue, 1 for a queue that branches off at its cohort, and so on. */
  distanceTo(queue: CohortNode): number {
    return this.search.branchesTo(queue).ours.length;
  }

  /** The child of the common cohort that a queue is in. Shares are compared at that level. */
  sideOf(queue: CohortNode): CohortNode {
    return this.search.branchesTo(queue).theirs[0] ?? queue;
  }

  /** Whether any victim of a queue could be allowed, as usage is now. */
  isOpen(queue: CohortNode): boolean {
    return this.distanceTo(queue) === 0 || this.reclaimsFrom(queue) || this.leadOf(queue) >= 0;
  }

  /** Whether these victims, all of one side and already removed, may go. One may stand for several. */
  allows(victims: readonly Candidate[], strategies = this.strategies): boolean {
    const { search } = this;
    const queue = victims[0]?.node;
    if (!queue || this.distanceTo(queue) === 0) return true;
    if (this.reclaimsFrom(queue)) return this.borrowInTurn(victims);

    const distinct = [...new Set(victims)];
    const leadsWith = (one: Candidate) => search.capacity.with(one, () => this.leadOf(queue) > 0);
    return (
      strategies.some((strategy) =>
        strategy === 'LessThanInitialShare' ? distinct.some(leadsWith) : this.leadOf(queue) >= 0,
      ) && distinct.every((one) => search.wouldBorrow(one))
    );
  }

  /**
   * The victims that are needed of those `taken`, which are removed and make room. Undefined if that
   * set is unfair. None is evicted just to lower the preemptor's share, as it would be back at once.
   */
  settle(taken: readonly Candidate[]): Victim[] | undefined {
    const { search } = this;
    const judge = (needed: readonly Candidate[]) => this.judge(needed);
    const forRoom = search.sparing(taken, () => search.fits(), judge);
    const reclaimed = forRoom ? [] : taken.filter(({ node }) => this.reclaimsFrom(node));
    if (reclaimed.length === 0) return forRoom;

    // A queue may also evict its own Workloads to get back within its quota, and so reclaim it.
    const nearestFirst = taken.toSorted(
      (a, b) => this.distanceTo(a.node) - this.distanceTo(b.node),
    );
    const stillReclaims = (spared: ReadonlySet<Candidate>) =>
      search.fits() && reclaimed.every((one) => spared.has(one) || this.reclaimsFrom(one.node));
    return search.sparing(nearestFirst, stillReclaims, judge);
  }

  private judge(victims: readonly Candidate[]): Victim[] | undefined {
    const sides = victims.map(({ node }) => this.sideOf(node));
    const allowsSide = (side: CohortNode) =>
      this.allows(victims.filter((_, index) => sides[index] === side));
    if (![...new Set(sides)].every(allowsSide)) return undefined;
    return victims.map((victim) => ({ ...victim, reason: this.reasonFor(victim.node) }));
  }

  private reasonFor(queue: CohortNode): Victim['reason'] {
    if (this.distanceTo(queue) === 0) return 'InClusterQueue';
    return this.reclaimsFrom(queue) ? 'InCohortReclamation' : 'InCohortFairSharing';
  }

  private reclaimsFrom(queue: CohortNode): boolean {
    return this.search.hasOwnQuota(queue, this.search.needingPreemption);
  }

  /** Above 0 if a queue's side has a higher share than the preemptor's. */
  private leadOf(queue: CohortNode): number {
    const { capacity, preemptor } = this.search;
    const [ours = preemptor.node] = this.search.branchesTo(queue).ours;
    return compareShares(shareOf(this.sideOf(queue), capacity), shareOf(ours, capacity));
  }

  /** Whether there is an order in which each of these victims is a borrower when its turn comes. */
  private borrowInTurn(victims: readonly Candidate[]): boolean {
    const { search } = this;
    const last = new Set([...new Set(victims)].filter((one) => search.wouldBorrow(one)));
    const earlier = victims.filter((one) => !last.has(one));
    if (earlier.length === 0 || last.size === 0) return earlier.length === 0;
    const later = victims.filter((one) => last.has(one));
    return search.capacity.withAll(later, () => this.borrowInTurn(earlier));
  }
}
