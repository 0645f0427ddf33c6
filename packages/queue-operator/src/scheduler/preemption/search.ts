// This folder chooses which Workloads to evict for another, as Kueue's pkg/scheduler/preemption
// does. This file has what the classical and the fair-sharing algorithms have in common.
import type { Workload } from '@headway-k8s/api';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import { priorityOf, type Ordering } from '../../model/workload/order.js';
import type { Capacity, WorkloadUsage } from '../quota/capacity.js';
import { belowCommonAncestor, type CohortNode } from '../quota/cohort-node.js';
import type { FlavorResource } from '../quota/flavor-resource.js';
import type { ReservingWorkload } from './candidates.js';
import { isProtectedBySeniority } from './seniority.js';

export type PreemptionPolicies = NonNullable<ClusterQueueSpec['preemption']>;

export interface Candidate extends ReservingWorkload, WorkloadUsage {}

/** A candidate that is chosen for eviction. Kueue calls it a `Target`. */
export interface Victim extends Candidate {
  readonly reason:
    | 'InClusterQueue'
    | 'InCohortReclamation'
    | 'InCohortReclaimWhileBorrowing'
    | 'InCohortFairSharing';
}

/** A pending Workload, with the usage that it needs room for. */
interface Preemptor extends WorkloadUsage {
  readonly workload: Workload;
  readonly policies: PreemptionPolicies;
}

/** The Workloads that could be preempted in this cycle. */
export interface CandidatePool {
  /** Each queue's running Workloads, in victim order. */
  readonly running: ReadonlyMap<CohortNode, readonly ReservingWorkload[]>;
  /** The Workloads whose quota already counts as freed. */
  readonly removed: ReadonlySet<Workload>;
  readonly ordering: Ordering;
}

const FOR_BORROWING: Victim['reason'][] = ['InCohortReclaimWhileBorrowing', 'InCohortFairSharing'];

export function mayPreempt(policies: PreemptionPolicies = {}): boolean {
  const { withinClusterQueue = 'Never', reclaimWithinCohort = 'Never' } = policies;
  return withinClusterQueue !== 'Never' || reclaimWithinCohort !== 'Never';
}

/** One search for victims. The preemptor's usage must already have been added to `capacity`. */
export class VictimSearch {
  /** The flavors and resources that the preemptor asks for. */
  readonly requested: readonly FlavorResource[];
  /** Those of `requested` of which there is too little. */
  readonly needingPreemption: readonly FlavorResource[];
  private taken: Victim[] = [];
  private readonly exempt = new Set<Workload>();

  constructor(
    readonly preemptor: Preemptor,
    readonly capacity: Capacity,
    private readonly pool: CandidatePool,
  ) {
    this.requested = [...preemptor.quantities.keys()];
    this.needingPreemption = this.requested.filter(
      (fr) => capacity.quota.available(preemptor.node, fr) < 0n,
    );
  }

  /**
   * Repeats an algorithm until a preemptor that borrows evicts only borrowers. A victim that would
   * be within its nominal quota once the others have gone could reclaim that at once, so it is
   * exempt.
   */
  run(algorithm: () => Victim[] | undefined): Victim[] | undefined {
    const { capacity } = this;
    const couldReclaim = (victim: Victim) =>
      FOR_BORROWING.includes(victim.reason) &&
      !capacity.with(victim, () => this.isPreemptible(victim.node));
    for (;;) {
      const victims = algorithm();
      const reclaimer = victims && capacity.without(victims, () => victims.findLast(couldReclaim));
      if (!reclaimer) return victims;
      this.exempt.add(reclaimer.workload);
    }
  }

  /**
   * The Workloads that the policies let the preemptor evict: a list for each queue, in victim
   * order.
   */
  candidates(): Candidate[][] {
    const { node: own, policies } = this.preemptor;
    return [...this.pool.running].flatMap(([node, running]) => {
      const policy = node === own ? policies.withinClusterQueue : policies.reclaimWithinCohort;
      if (!policy || policy === 'Never' || !this.isPreemptible(node)) return [];
      const allowed = [...this.allowed(running, policy)].map((one) => ({ ...one, node }));
      return allowed.length > 0 ? [allowed] : [];
    });
  }

  /**
   * Another queue is open to preemption while it borrows, and so does each cohort below the common
   * one.
   */
  isPreemptible(queue: CohortNode): boolean {
    return belowCommonAncestor(queue, this.preemptor.node).every(
      (at) => at.parent && this.capacity.quota.borrows(at, this.needingPreemption),
    );
  }

  take(victim: Victim): void {
    this.capacity.remove(victim);
    this.taken.push(victim);
  }

  fits(mayBorrow = true): boolean {
    const { capacity, requested, preemptor } = this;
    if (!mayBorrow && capacity.quota.borrows(preemptor.node, requested)) return false;
    return capacity.fitsAsAdded(preemptor);
  }

  /**
   * Adds all victims back, and returns those that the preemptor needs. Undefined if it does not
   * fit.
   */
  fillBack(mayBorrow = true): Victim[] | undefined {
    const { capacity } = this;
    const fits = this.fits(mayBorrow);
    const needed: Victim[] = [];
    for (const victim of this.taken.reverse()) {
      capacity.add(victim);
      if (!fits || this.fits(mayBorrow)) continue;
      capacity.remove(victim);
      needed.push(victim);
    }
    for (const victim of needed) capacity.add(victim);
    this.taken = [];
    return fits ? needed.reverse() : undefined;
  }

  private *allowed(
    running: readonly ReservingWorkload[],
    policy: string,
  ): Generator<ReservingWorkload> {
    const { workload: own, node } = this.preemptor;
    const wouldBorrow = this.capacity.quota.borrows(node, this.requested);
    const { removed, ordering } = this.pool;
    for (const candidate of running) {
      const { workload, quantities } = candidate;
      const priorityGap = priorityOf(own) - priorityOf(workload);
      if (policy !== 'Any' && priorityGap <= 0) {
        if (priorityGap < 0 || policy === 'LowerPriority') return;
        if (ordering.queuedAt(workload) <= ordering.queuedAt(own)) continue;
      }
      if (removed.has(workload) || this.exempt.has(workload)) continue;
      if (isProtectedBySeniority(workload, own, wouldBorrow)) continue;
      if (this.needingPreemption.some((fr) => quantities.has(fr))) yield candidate;
    }
  }
}
