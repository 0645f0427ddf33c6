import type { Workload } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { priorityOf } from '../model/workload/order.js';
import type { Placement } from './flavors/assigner.js';
import type { Entry } from './pending/cursor.js';
import { restraintOf } from './preemption/seniority.js';
import type { Member } from './quota/cohort-node.js';
import type { Charge } from './quota/flavor-resource.js';
import type { Books } from './quota/usage-tree.js';

interface Hold {
  readonly workload: Workload;
  readonly member: Member;
  readonly charge: Charge;
  readonly borrows: boolean;
  /** Nominal quota that the head of a strict queue is saving up, and not quota freed for it. */
  readonly isSaving: boolean;
}

/** Quota that is kept for Workloads which do not have it yet, and who may pass them. */
export class Holds {
  private readonly byWorkload = new Map<Workload, Hold>();

  constructor(private readonly books: Books) {}

  has(workload: Workload): boolean {
    return this.byWorkload.has(workload);
  }

  keep({ workload, group: { member } }: Entry, { charge, level }: Placement): void {
    this.add({ workload, member, charge, borrows: level > 0, isSaving: false });
  }

  /** Keeps borrowers off as much of a charge as its queue has unused. */
  save({ workload, group: { member } }: Entry, wanted: Charge): void {
    const charge = new Map(
      [...wanted].flatMap(([cell, quantity]) => {
        const unused = this.books.unused(member, cell);
        return unused > 0n ? [[cell, unused < quantity ? unused : quantity] as const] : [];
      }),
    );
    this.add({ workload, member, charge, borrows: false, isSaving: true });
  }

  drop(workload: Workload): void {
    const hold = this.byWorkload.get(workload);
    if (hold) this.books.add(hold.member, hold.charge, -1n);
    this.byWorkload.delete(workload);
  }

  /** Runs `place` without the holds that this Workload may pass. */
  passing({ workload, group }: Entry, place: () => Placement | undefined): Placement | undefined {
    const all = [...this.byWorkload.values()];
    const outranks = (hold: Hold) => priorityOf(workload) > priorityOf(hold.workload);
    const always = all.filter((hold) =>
      hold.isSaving
        ? this.has(workload)
        : hold.workload === workload ||
          (hold.member === group.member && outranks(hold) && restraintOf(workload) === 0),
    );
    const savings = all.filter((hold) => hold.isSaving && !this.has(workload));
    // A victim that came straight back would only be preempted again.
    const isVictim = trueCondition(workload.status?.conditions, 'Preempted') !== undefined;
    const foreign = all.filter(
      (hold) => !hold.isSaving && hold.member !== group.member && (hold.borrows || outranks(hold)),
    );

    if (foreign.length > 0 && !isVictim) {
      const placement = this.without([...always, ...savings, ...foreign], place);
      if (placement?.level === 0 && placement.mode === 'fit') return placement;
    }
    if (savings.length > 0) {
      const placement = this.without([...always, ...savings], place);
      if (!placement || placement.level === 0) return placement;
    }
    return this.without(always, place);
  }

  private add(hold: Hold): void {
    this.byWorkload.set(hold.workload, hold);
    this.books.add(hold.member, hold.charge);
  }

  private without<T>(holds: readonly Hold[], ask: () => T): T {
    for (const { member, charge } of holds) this.books.add(member, charge, -1n);
    const answer = ask();
    for (const { member, charge } of holds) this.books.add(member, charge);
    return answer;
  }
}
