import type { Workload } from '@headway-k8s/api';
import { lowerBound, type Ordering } from '../../model/workload/order.js';
import type { PendingGroup } from './groups.js';

/** One pending Workload in a cycle. */
export interface QueueEntry {
  readonly workload: Workload;
  readonly group: PendingGroup;
}

/** Goes through the pending Workloads of one ClusterQueue in order, by merging its groups. */
export class QueueCursor {
  isBlocked = false;
  /** The next Workload of each group, in reverse order so that `pop` gives the head. */
  private heads: (QueueEntry & { readonly index: number })[] = [];

  constructor(
    groups: readonly PendingGroup[],
    private readonly ordering: Ordering,
  ) {
    for (const group of groups) this.insert(group, 0);
  }

  get head(): QueueEntry | undefined {
    return this.heads.at(-1);
  }

  advance(): void {
    const head = this.heads.pop();
    if (head) this.insert(head.group, head.index + 1);
  }

  /** Skips the head's whole group, as the rest of it would not fit either. */
  skipGroup(): void {
    this.heads.pop();
  }

  /**
   * Stops at the head, for StrictFIFO. Groups with a promise stay, as victims were evicted for
   * them.
   */
  block(): void {
    this.isBlocked = true;
    this.heads = this.heads.slice(0, -1).filter(({ group }) => group.isPromiseInForce);
  }

  private insert(group: PendingGroup, index: number): void {
    const workload = group.workloads[index];
    if (!workload) return;
    const at = lowerBound(
      this.heads,
      (other) => this.ordering.compare(other.workload, workload) > 0,
    );
    this.heads.splice(at, 0, { workload, group, index });
  }
}
