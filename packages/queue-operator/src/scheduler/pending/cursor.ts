import type { Workload } from '@headway-k8s/api';
import { lowerBound, type Ordering } from '../../model/workload/order.js';
import type { PendingGroup } from './groups.js';

type Ordered = Pick<PendingGroup, 'workloads' | 'localUsage'> & {
  readonly isPromiseInForce?: boolean;
};

/** One pending Workload in a cycle. */
export interface QueueEntry<Group extends Ordered = PendingGroup> {
  readonly workload: Workload;
  readonly group: Group;
}

/** Goes through the pending Workloads of one ClusterQueue in order, by merging its groups. */
export class QueueCursor<Group extends Ordered = PendingGroup> {
  isBlocked = false;
  /** The next Workload of each group, in reverse order so that `pop` gives the head. */
  private heads: (QueueEntry<Group> & { readonly index: number })[] = [];

  constructor(
    groups: readonly Group[],
    private readonly ordering: Ordering,
  ) {
    for (const group of groups) this.insert(group, 0);
  }

  get head(): QueueEntry<Group> | undefined {
    return this.heads.at(-1);
  }

  advance(): void {
    const head = this.heads.pop();
    // The head's admission may have raised the usage of its LocalQueue, which other groups share.
    if (head?.group.localUsage) this.heads.sort((a, b) => this.compare(b, a));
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

  private compare(a: QueueEntry<Group>, b: QueueEntry<Group>): number {
    const first = a.group.localUsage?.value ?? 0;
    const second = b.group.localUsage?.value ?? 0;
    return first === second ? this.ordering.compare(a.workload, b.workload) : first - second;
  }

  private insert(group: Group, index: number): void {
    const workload = group.workloads[index];
    if (!workload) return;
    const entry = { workload, group, index };
    this.heads.splice(
      lowerBound(this.heads, (other) => this.compare(other, entry) > 0),
      0,
      entry,
    );
  }
}
