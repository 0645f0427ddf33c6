// This folder chooses which Workloads to evict for another, as Kueue's pkg/scheduler/preemption
// does. This file has what the classical and the fair-sharing algorithms have in common.
import type { Workload } from '@headway-k8s/api';
import { localQueueKey } from '@headway-k8s/jobs';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import { priorityOf, type Ordering } from '../../model/workload/order.js';
import type { Capacity, WorkloadUsage } from '../quota/capacity.js';
import { belowCommonAncestor, type CohortNode } from '../quota/cohort-node.js';
import type { FlavorResource } from '../quota/flavor-resource.js';
import type { FitCheck } from '../topology/fit-check.js';
import type { ReservingWorkload } from './candidates.js';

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
  /** For each queue under admission fair sharing, the usage of its LocalQueues. */
  readonly localUsages?: ReadonlyMap<CohortNode, ReadonlyMap<string, number> | undefined>;
  readonly ordering: Ordering;
}

const FOR_BORROWING: Victim['reason'][] = ['InCohortReclaimWhileBorrowing', 'InCohortFairSharing'];

export function mayPreempt(policies: PreemptionPolicies = {}): boolean {
  const { withinClusterQueue = 'Never', reclaimWithinCohort = 'Never' } = policies;
  return withinClusterQueue !== 'Never' || reclaimWithinCohort !== 'Never';
}

/** The running Workloads of a queue that the policies let a preemptor evict, in victim order. */
export function* allowedByPolicy(
  { workload: own, node, policies }: Omit<Preemptor, 'quantities'>,
  queue: CohortNode,
  { running, removed, ordering }: CandidatePool,
): Generator<ReservingWorkload> {
  const policy = queue === node ? policies.withinClusterQueue : policies.reclaimWithinCohort;
  if (!policy || policy === 'Never') return;
  for (const candidate of running.get(queue) ?? []) {
    const { workload } = candidate;
    const priorityGap = priorityOf(own) - priorityOf(workload);
    if (policy !== 'Any' && priorityGap <= 0) {
      if (priorityGap < 0 || policy === 'LowerPriority') return;
      if (ordering.queuedAt(workload) <= ordering.queuedAt(own)) continue;
    }
    if (!removed.has(workload)) yield candidate;
  }
}

/** The two paths down from the cohort that the preemptor's queue and another have in common. */
interface Branches {
  readonly ours: readonly CohortNode[];
  readonly theirs: readonly CohortNode[];
}

/** One search for victims. The preemptor's usage must already have been added to `capacity`. */
export class VictimSearch {
  /** The flavors and resources that the preemptor asks for. */
  readonly requested: readonly FlavorResource[];
  /** Those of `requested` of which there is too little, or all of them if its Pods lack room. */
  readonly needingPreemption: readonly FlavorResource[];
  private readonly lacksRoom: boolean;
  private readonly exempt = new Set<Workload>();
  private readonly branches = new Map<CohortNode, Branches>();

  constructor(
    readonly preemptor: Preemptor,
    readonly capacity: Capacity,
    private readonly pool: CandidatePool,
    private readonly room?: Pick<FitCheck, 'fits'>,
  ) {
    this.lacksRoom = room?.fits() === false;
    this.requested = [...preemptor.quantities.keys()];
    this.needingPreemption = this.requested.filter(
      (fr) => this.lacksRoom || capacity.quota.available(preemptor.node, fr) < 0n,
    );
  }

  /**
   * Repeats an algorithm until it chooses nobody who is exempt from a preemptor that borrows. Those
   * are a victim that would be within its own quota once the others have gone, as it could reclaim
   * that at once, and any that `isPaused`.
   */
  run(
    algorithm: () => Victim[] | undefined,
    isPaused: (victim: Workload) => boolean,
  ): Victim[] | undefined {
    const { capacity, preemptor, requested } = this;
    const exemptAmong = (victims: readonly Victim[]) => {
      const owner = victims.findLast(
        (v) => FOR_BORROWING.includes(v.reason) && !this.wouldBorrow(v),
      );
      if (owner) return [owner];
      if (!capacity.quota.borrows(preemptor.node, requested)) return [];
      return victims.filter((v) => !this.hasOwnQuota(v.node, requested) && isPaused(v.workload));
    };
    for (;;) {
      const victims = algorithm();
      const exempt = victims ? capacity.without(victims, () => exemptAmong(victims)) : [];
      if (exempt.length === 0) return victims;
      for (const { workload } of exempt) this.exempt.add(workload);
    }
  }

  /** The queues that could have a victim. */
  queues(): CohortNode[] {
    const { node, policies } = this.preemptor;
    if ((policies.reclaimWithinCohort ?? 'Never') === 'Never') return [node];
    return [...this.pool.running.keys()].filter((queue) => this.isPreemptible(queue));
  }

  /** The Workloads of a queue that may be evicted and hold something that is lacking, the first to go first. */
  candidatesIn(node: CohortNode): Candidate[] {
    const candidates: Candidate[] = [];
    for (const one of allowedByPolicy(this.preemptor, node, this.pool)) {
      if (this.exempt.has(one.workload)) continue;
      if (this.needingPreemption.some((fr) => this.holds(one, fr)))
        candidates.push({ ...one, node });
    }
    const usages = this.pool.localUsages?.get(node);
    if (!usages) return candidates;
    const usageOf = ({ workload }: Candidate) => usages.get(localQueueKey(workload) ?? '') ?? 0;
    return candidates.sort((a, b) => usageOf(b) - usageOf(a) || 0);
  }

  branchesTo(queue: CohortNode): Branches {
    const own = this.preemptor.node;
    const branches = this.branches.get(queue) ?? {
      ours: belowCommonAncestor(own, queue),
      theirs: belowCommonAncestor(queue, own),
    };
    this.branches.set(queue, branches);
    return branches;
  }

  /**
   * Another queue is open to preemption while it borrows something that is lacking, and so does each
   * cohort below the common one. With `holder`, that must be something that this Workload holds.
   */
  isPreemptible(queue: CohortNode, holder?: Candidate): boolean {
    const { quota } = this.capacity;
    const borrows = (at: CohortNode, fr: FlavorResource) =>
      !!at.parent && quota.unused(at, fr) < 0n;
    return this.needingPreemption.some(
      (fr) =>
        (!holder || this.holds(holder, fr)) &&
        (queue === this.preemptor.node ||
          (borrows(queue, fr) && this.branchesTo(queue).theirs.every((at) => borrows(at, fr)))),
    );
  }

  /** Whether a victim that has been removed would be open to preemption if it alone came back. */
  wouldBorrow(victim: Candidate): boolean {
    return this.capacity.with(victim, () => this.isPreemptible(victim.node, victim));
  }

  /** Whether the preemptor's queue, or a cohort of it that `other` is outside of, has these itself. */
  hasOwnQuota(other: CohortNode, frs: readonly FlavorResource[]): boolean {
    return this.branchesTo(other).ours.some((at) => !this.capacity.quota.borrows(at, frs));
  }

  fits(mayBorrow = true): boolean {
    const { capacity, requested, preemptor } = this;
    if (!mayBorrow && capacity.quota.borrows(preemptor.node, requested)) return false;
    return capacity.fitsAsAdded(preemptor) && this.room?.fits() !== false;
  }

  /**
   * Spares each of the removed `victims`, from the last, as far as `isEnough` then holds. It answers
   * a question about those that are still needed, and leaves all removed as they were.
   */
  sparing<Taken extends Candidate, Answer>(
    victims: readonly Taken[],
    isEnough: (spared: ReadonlySet<Candidate>) => boolean,
    ask: (needed: Taken[]) => Answer,
  ): Answer {
    const { capacity } = this;
    const spared = new Set<Candidate>();
    for (const victim of victims.toReversed()) {
      capacity.add(victim);
      if (isEnough(spared.add(victim))) continue;
      spared.delete(victim);
      capacity.remove(victim);
    }
    const answer = ask(victims.filter((victim) => !spared.has(victim)));
    for (const victim of spared) capacity.remove(victim);
    return answer;
  }

  /** Any Pod may be in the way on a Node, even one that takes only its place in the count of Pods. */
  private holds({ quantities, placed = [] }: ReservingWorkload, fr: FlavorResource): boolean {
    return quantities.has(fr) || (this.lacksRoom && placed.length > 0);
  }
}
