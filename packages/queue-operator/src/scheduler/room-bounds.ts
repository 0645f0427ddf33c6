import { priorityOf } from '../model/workload/order.js';
import type { QueueEntry } from './pending/cursor.js';
import type { WorkloadUsage } from './quota/capacity.js';
import type { Demand } from './topology/demand.js';
import { mightFit } from './topology/fit-check.js';
import type { Room } from './topology/room.js';

/** Preemptors with the same key may evict the same Workloads. */
function keyOf({ workload, group: { clusterQueue } }: QueueEntry): string {
  const byAge = clusterQueue.spec.preemption?.withinClusterQueue === 'LowerOrNewerEqualPriority';
  return `${clusterQueue.name} ${byAge ? workload.metadata.uid : priorityOf(workload)}`;
}

/**
 * The room that there would be if all possible victims went. A search that fails goes through them
 * all, so after one has, the next preemptors of its queue and priority are first tried against this.
 */
export class RoomBounds {
  private readonly bounds = new Map<string, { readonly version: number; readonly most: Room }>();

  constructor(private readonly room: Room) {}

  rulesOut(entry: QueueEntry, demand: Demand): boolean {
    const bound = this.bounds.get(keyOf(entry));
    return bound?.version === this.room.version && !mightFit(demand, bound.most);
  }

  learn(entry: QueueEntry, evictable: readonly WorkloadUsage[]): void {
    const most = this.room.fork();
    for (const { placed = [] } of evictable) most.take(placed, -1);
    this.bounds.set(keyOf(entry), { version: this.room.version, most });
  }

  /** An admission can make a queue borrow, which opens it to preemption. */
  forget(): void {
    this.bounds.clear();
  }
}
