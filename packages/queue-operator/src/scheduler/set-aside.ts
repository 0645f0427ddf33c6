// Quota that a cycle keeps for Workloads which are still pending, like Kueue's
// `resourcesToReserve`.
import type { Workload } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { priorityOf } from '../model/workload/order.js';
import type { FlavorAssignment } from './flavors/flavor-search.js';
import type { Attempt } from './holds.js';
import type { QueueEntry } from './pending/cursor.js';
import type { Capacity, WorkloadUsage } from './quota/capacity.js';

interface SetAside extends WorkloadUsage {
  readonly workload: Workload;
  readonly borrows: boolean;
  /**
   * Set for nominal quota that the head of a StrictFIFO queue waits for. The rest were promised.
   */
  readonly isForStrictHead: boolean;
}

/** Counts quota that is set aside as used, and knows which Workloads may take it all the same. */
export class SetAsideQuota {
  private readonly byWorkload = new Map<Workload, SetAside>();

  constructor(private readonly capacity: Capacity) {}

  has(workload: Workload): boolean {
    return this.byWorkload.has(workload);
  }

  addPromised(workload: Workload, assignment: FlavorAssignment): void {
    const borrows = assignment.borrowingLevel > 0;
    this.add({ ...assignment, workload, borrows, isForStrictHead: false });
  }

  /** Keeps borrowers off as much of what the head needs as its queue has unused. */
  addForStrictHead(workload: Workload, { node, quantities: needed }: WorkloadUsage): void {
    const quantities = new Map(
      [...needed].flatMap(([fr, amount]) => {
        const unused = this.capacity.quota.unused(node, fr);
        return unused > 0n ? [[fr, unused < amount ? unused : amount] as const] : [];
      }),
    );
    this.add({ workload, node, quantities, borrows: false, isForStrictHead: true });
  }

  release(workload: Workload): void {
    const setAside = this.byWorkload.get(workload);
    if (setAside) this.capacity.remove(setAside);
    this.byWorkload.delete(workload);
  }

  /** Runs `assign` with the quota that this Workload may take from others counted as free. */
  assignOverriding({ workload, group }: QueueEntry, assign: () => Attempt): Attempt {
    const { capacity } = this;
    const all = [...this.byWorkload.values()];
    // A victim may not take promised quota, or it could be preempted for that promise without end.
    const isVictim = trueCondition(workload.status?.conditions, 'Preempted') !== undefined;
    const outranks = (other: SetAside) => priorityOf(workload) > priorityOf(other.workload);
    const always = all.filter((other) =>
      other.isForStrictHead
        ? this.has(workload)
        : other.workload === workload ||
          (other.node === group.node && outranks(other) && !isVictim),
    );
    const ofStrictHeads = all.filter((other) => other.isForStrictHead && !this.has(workload));
    const ofOtherQueues = all.filter(
      (other) =>
        !other.isForStrictHead && other.node !== group.node && (other.borrows || outranks(other)),
    );

    if (ofOtherQueues.length > 0 && !isVictim) {
      const { assignment } = capacity.without(
        [...always, ...ofStrictHeads, ...ofOtherQueues],
        assign,
      );
      if (assignment?.borrowingLevel === 0 && assignment.mode === 'fit') return { assignment };
    }
    if (ofStrictHeads.length > 0) {
      const attempt = capacity.without([...always, ...ofStrictHeads], assign);
      if (!attempt.assignment || attempt.assignment.borrowingLevel === 0) return attempt;
    }
    return capacity.without(always, assign);
  }

  private add(setAside: SetAside): void {
    this.byWorkload.set(setAside.workload, setAside);
    this.capacity.add(setAside);
  }
}
