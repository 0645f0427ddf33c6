import type { Workload } from '@headway-k8s/api';
import type { PreemptionStrategy } from '../config/settings.js';
import type { Ordering } from '../model/workload/order.js';
import type { Fit, FlavorAssignment } from './flavors/assigner.js';
import type { QueueEntry } from './pending/cursor.js';
import type { ReservingWorkloads } from './preemption/candidates.js';
import { classicalVictims, preemptsToBorrow } from './preemption/classical.js';
import { fairVictims } from './preemption/fair.js';
import {
  mayPreempt,
  VictimSearch,
  type Candidate,
  type CandidatePool,
  type Victim,
} from './preemption/search.js';
import { Capacity, type WorkloadUsage } from './quota/capacity.js';
import type { CohortNode } from './quota/cohort-node.js';
import { amountAt, type FlavorResource } from './quota/flavor-resource.js';

export interface SnapshotInput {
  /** The usage of every queue of the tree, active or not. */
  readonly usage: readonly WorkloadUsage[];
  /** Needed only if some queue may preempt. */
  readonly reserving: ReadonlyMap<CohortNode, ReservingWorkloads>;
  readonly ordering: Ordering;
  /** Set under fair sharing. */
  readonly strategies: readonly PreemptionStrategy[] | undefined;
}

/**
 * One cycle's copy of usage, as it is and as it will be. An admission must fit both: the first so
 * that no quota is given twice, and the second so that it takes nothing being freed for another.
 */
export class CycleSnapshot {
  /** Usage once the stopping Workloads have gone, and those that were promised quota have it. */
  readonly future: Capacity;
  private readonly present: Capacity;
  private readonly stopping: Candidate[] = [];
  private readonly pool: CandidatePool & { readonly removed: Set<Workload> };

  constructor(private readonly input: SnapshotInput) {
    const { usage, reserving, ordering } = input;
    this.present = new Capacity(usage);
    this.future = new Capacity(usage);
    const running = new Map([...reserving].map(([node, of]) => [node, of.running]));
    this.pool = { running, removed: new Set(), ordering };
    for (const [node, { stopping }] of reserving) {
      for (const one of stopping) this.markStopping({ ...one, node });
    }
  }

  checkFit(entry: QueueEntry, usage: WorkloadUsage, mayEvict: boolean): Fit | undefined {
    const { future, present } = this;
    const { node, quantities } = usage;
    const preempts = mayPreempt(entry.group.clusterQueue.spec.preemption);

    if (future.fits(usage)) {
      const mode = present.fits(usage) ? 'fit' : 'await';
      if (mode === 'await' && !preempts) return undefined;
      return { mode, borrowingLevel: future.borrowingLevelWith(usage), victims: [] };
    }
    if (!preempts || !mayEvict) return undefined;
    return future.with(usage, (): Fit | undefined => {
      const victims = this.victimsFor(entry, usage);
      if (!victims) return undefined;
      const mode = victims.some((victim) => victim.node === node) ? 'preempt' : 'reclaim';
      const borrowingLevel = future.without(victims, () =>
        future.quota.borrowingLevel(node, [...quantities.keys()]),
      );
      return { mode, borrowingLevel, victims };
    });
  }

  admit(assignment: FlavorAssignment): void {
    this.present.add(assignment);
    this.future.add(assignment);
  }

  /** Promises quota that is not free yet. Returns the Workloads that have to stop first. */
  promise(assignment: FlavorAssignment): Workload[] {
    const { node, victims } = assignment;
    const lacking = this.present.lacking(assignment);
    const inTheWay = this.stopping.filter(
      (other) => other.node.root === node.root && lacking.some((fr) => other.quantities.has(fr)),
    );
    for (const victim of victims) this.markStopping(victim);
    this.future.add(assignment);
    return [...inTheWay, ...victims].map(({ workload }) => workload);
  }

  private markStopping(candidate: Candidate): void {
    this.future.remove(candidate);
    this.pool.removed.add(candidate.workload);
    this.stopping.push(candidate);
  }

  private victimsFor({ workload, group }: QueueEntry, usage: WorkloadUsage): Victim[] | undefined {
    const { node, clusterQueue, overMaxQuota } = group;
    const { strategies } = this.input;
    const policies = clusterQueue.spec.preemption ?? {};
    const search = new VictimSearch({ workload, policies, ...usage }, this.future, this.pool);

    const reclaims = (policies.reclaimWithinCohort ?? 'Never') !== 'Never';
    // A queue that may not preempt to borrow must fit its own quota, or that of a cohort below the
    // root.
    const fitsOwnSubtree = (fr: FlavorResource) =>
      amountAt(usage.quantities, fr) <= amountAt(node.subtreeQuota, fr) ||
      this.future.quota.borrowingLevel(node, [fr]) < node.root.height;
    const isEntitled =
      preemptsToBorrow(policies) ||
      (strategies && reclaims) ||
      search.needingPreemption.every(fitsOwnSubtree);
    if (overMaxQuota || !isEntitled) return undefined;
    return search.run(() =>
      strategies ? fairVictims(search, strategies) : classicalVictims(search),
    );
  }
}
