import type { Workload } from '@headway-k8s/api';
import type { PreemptionStrategy } from '../config/settings.js';
import type { Ordering } from '../model/workload/order.js';
import { assignLargest, inFreeQuota, inRoom, withPlacement } from './flavors/assigner.js';
import type { Fit, FitTest, FlavorAssignment } from './flavors/flavor-search.js';
import type { QueueEntry } from './pending/cursor.js';
import type { ReservingWorkloads } from './preemption/candidates.js';
import { classicalVictims, preemptsToBorrow } from './preemption/classical.js';
import { RoomBounds } from './room-bounds.js';
import { fairVictims, type Budget } from './preemption/fair.js';
import {
  allowedByPolicy,
  mayPreempt,
  VictimSearch,
  type Candidate,
  type CandidatePool,
  type Victim,
} from './preemption/search.js';
import { Capacity, totalUsage, type WorkloadUsage } from './quota/capacity.js';
import type { CohortNode } from './quota/cohort-node.js';
import { amountAt, quantitiesKey, type FlavorResource } from './quota/flavor-resource.js';
import { whyNoRoomFor } from './flavors/no-room.js';
import { FitCheck } from './topology/fit-check.js';
import { type Room } from './topology/room.js';

export interface SnapshotInput {
  /** The usage of every queue of the tree, active or not. */
  readonly usage: readonly WorkloadUsage[];
  /** The part of `usage` that is counted twice. */
  readonly countedTwice?: readonly WorkloadUsage[];
  /** What the Nodes have free. Set if some pending Workload is placed by topology. */
  readonly room?: Room;
  /** Needed only if some queue may preempt. */
  readonly reserving: ReadonlyMap<CohortNode, ReservingWorkloads>;
  readonly localUsages?: CandidatePool['localUsages'];
  readonly ordering: Ordering;
  /** Set under fair sharing. */
  readonly strategies: readonly PreemptionStrategy[] | undefined;
}

/** The bound of a flavor search in which each try may be a search for victims. */
const MAX_PREEMPTING_TRIES = 256;
/** The bound of the searches for a fair set of victims, once the first choice has failed. */
const MAX_VICTIM_CHECKS = 2000;

/** Whether a victim is left to run, unless the preemptor only takes back its own quota. */
type IsPaused = (victim: Workload) => boolean;
type Preemption = Pick<Fit, 'victims' | 'placed'>;
type FindVictims = (usage: WorkloadUsage) => Preemption | undefined;

/**
 * One cycle's copy of usage, as it is and as it will be. An admission must fit both: the first so
 * that no quota is given twice, and the second so that it takes nothing being freed for another.
 */
export class CycleSnapshot {
  /** Usage once the stopping Workloads have gone, and those that were promised quota have it. */
  readonly future: Capacity;
  private readonly present: Capacity;
  private readonly stopping: Candidate[] = [];
  private readonly bounds?: RoomBounds;
  private readonly pool: CandidatePool & { readonly removed: Set<Workload> };

  constructor(private readonly input: SnapshotInput) {
    const { usage, reserving, localUsages, ordering, room } = input;
    this.present = new Capacity(usage, room?.fork());
    this.future = new Capacity(usage, room?.fork());
    this.bounds = this.future.room && new RoomBounds(this.future.room);
    for (const twice of input.countedTwice ?? [])
      for (const one of [this.present, this.future]) one.remove(twice);
    const running = new Map([...reserving].map(([node, of]) => [node, of.running]));
    this.pool = { running, removed: new Set(), localUsages, ordering };
    for (const [node, { stopping }] of reserving) {
      for (const one of stopping) this.markStopping({ ...one, node });
    }
  }

  /** Flavors and a size for a Workload. Without `isPaused`, it may wait for quota but not evict. */
  assign(
    entry: QueueEntry,
    isPaused?: IsPaused,
    request = entry.group.request,
  ): FlavorAssignment | undefined {
    const { node, clusterQueue, overMaxQuota } = entry.group;
    const { flavorFungibility: fungibility, preemption } = clusterQueue.spec;
    if (overMaxQuota) return undefined;
    return assignLargest(request, {
      node,
      fungibility,
      free: inRoom(inFreeQuota(this.future, this.present), ...this.rooms),
      preempting: mayPreempt(preemption) ? this.preemptingTest(entry, isPaused) : undefined,
    });
  }

  /** Why a Workload for which quota is free finds no room. Undefined if it lacks quota too. */
  whyNoRoom({ group: { request, node } }: QueueEntry): string | undefined {
    const [room] = this.rooms;
    return (
      room &&
      whyNoRoomFor(
        request,
        node,
        inFreeQuota(this.future, this.present),
        room.leastWith(this.present.room),
      )
    );
  }

  admit(assignment: FlavorAssignment): void {
    this.bounds?.forget();
    this.present.add(assignment);
    this.future.add(assignment);
  }

  /** Promises quota that is not free yet. Returns the Workloads that have to stop first. */
  promise(assignment: FlavorAssignment): Workload[] {
    const { node, victims } = assignment;
    const lacking = this.present.lacking(assignment);
    const nodesOf = ({ placed = [] }: WorkloadUsage) =>
      placed.flatMap((one) => [...(this.future.room?.nodesOf(one).keys() ?? [])]);
    const needed = new Set(nodesOf(assignment));
    const inTheWay = this.stopping.filter(
      (other) =>
        (other.node.root === node.root && lacking.some((fr) => other.quantities.has(fr))) ||
        (needed.size > 0 && nodesOf(other).some((index) => needed.has(index))),
    );
    this.bounds?.forget();
    for (const victim of victims) this.markStopping(victim);
    this.future.add(assignment);
    return [...inTheWay, ...victims].map(({ workload }) => workload);
  }

  /** The rooms that an admission must fit. Unless something is stopping, the future has no more than the present. */
  private get rooms(): (Room | undefined)[] {
    return this.stopping.length > 0 ? [this.future.room, this.present.room] : [this.future.room];
  }

  private markStopping(candidate: Candidate): void {
    this.future.remove(candidate);
    this.pool.removed.add(candidate.workload);
    this.stopping.push(candidate);
  }

  private preemptingTest(entry: QueueEntry, isPaused: IsPaused | undefined): FitTest {
    const { future } = this;
    const budget = { checksLeft: MAX_VICTIM_CHECKS };
    // The flavor search tests the same part again after each earlier choice.
    const searched = new Map<string, Preemption | undefined>();
    const findVictims: FindVictims | undefined =
      isPaused &&
      ((usage) => {
        if (usage.demand) return this.victimsFor(entry, usage, isPaused, budget);
        const key = quantitiesKey(usage.quantities);
        if (!searched.has(key)) searched.set(key, this.victimsFor(entry, usage, isPaused, budget));
        return searched.get(key);
      });
    let evictable: WorkloadUsage[] | undefined;
    // A victim that one pod set needs can lower the queue's share enough for another pod set.
    const mightFit = (part: WorkloadUsage) =>
      future.without((evictable ??= this.evictableBy(entry)), () => future.fits(part));
    return {
      checkFit: (usage) => this.checkFit(usage, findVictims),
      mightFit: isPaused && this.input.strategies ? mightFit : undefined,
      maxTries: MAX_PREEMPTING_TRIES,
    };
  }

  private checkFit(usage: WorkloadUsage, findVictims: FindVictims | undefined): Fit | undefined {
    const { future, present } = this;
    const { node, quantities } = usage;
    if (future.fits(usage)) {
      const fit = (mode: Fit['mode'], rooms: readonly (Room | undefined)[]) =>
        withPlacement(
          { mode, borrowingLevel: future.borrowingLevelWith(usage), victims: [] },
          usage,
          rooms,
        );
      const isFree = present.fits(usage);
      const found =
        (isFree && fit('fit', this.rooms)) ||
        ((!isFree || this.stopping.length > 0) && fit('await', [future.room]));
      if (found) return found;
    }
    if (!findVictims) return undefined;
    return future.with(usage, (): Fit | undefined => {
      const { victims, placed } = findVictims(usage) ?? {};
      if (!victims) return undefined;
      const mode = victims.some((victim) => victim.node === node) ? 'preempt' : 'reclaim';
      const borrowingLevel = future.without(victims, () =>
        future.quota.borrowingLevel(node, [...quantities.keys()]),
      );
      return { mode, borrowingLevel, victims, placed };
    });
  }

  /** All that the policies let a Workload evict, from its own queue and from those that borrow. */
  private evictableBy({ workload, group: { node, clusterQueue } }: QueueEntry): WorkloadUsage[] {
    const { quota } = this.future;
    const preemptor = { workload, node, policies: clusterQueue.spec.preemption ?? {} };
    return [...this.pool.running.keys()]
      .filter((queue) => queue === node || quota.borrows(queue, [...quota.used(queue).keys()]))
      .map((queue) => totalUsage(queue, allowedByPolicy(preemptor, queue, this.pool)));
  }

  /** Nobody is evicted unless the Pods then have a place. */
  private victimsFor(
    entry: QueueEntry,
    usage: WorkloadUsage,
    isPaused: IsPaused,
    budget: Budget,
  ): Preemption | undefined {
    const { future } = this;
    const { room } = future;
    const { demand } = usage;
    if (demand && this.bounds?.rulesOut(entry, demand)) return undefined;
    const check = room && demand && new FitCheck(demand, room);
    const victims = this.searchVictims(entry, usage, isPaused, budget, check);
    check?.end();
    if (check && !victims) this.bounds?.learn(entry, this.evictableBy(entry));
    if (!victims || !check) return victims && { victims };
    const placed = future.without(victims, () => check.placement());
    return placed && { victims, placed };
  }

  private searchVictims(
    { workload, group: { node, clusterQueue } }: QueueEntry,
    usage: WorkloadUsage,
    isPaused: IsPaused,
    budget: Budget,
    check: FitCheck | undefined,
  ): Victim[] | undefined {
    const { strategies } = this.input;
    const policies = clusterQueue.spec.preemption ?? {};
    const search = new VictimSearch(
      { workload, policies, ...usage },
      this.future,
      this.pool,
      check,
    );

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
    if (!isEntitled) return undefined;
    return search.run(
      () => (strategies ? fairVictims(search, strategies, budget) : classicalVictims(search)),
      isPaused,
    );
  }
}
