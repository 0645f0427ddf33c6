import type { Workload } from '@headway-k8s/api';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import { priorityOf, type Order } from '../../model/workload/order.js';
import { sideOf, type Member } from '../quota/cohort-node.js';
import type { Cell } from '../quota/flavor-resource.js';
import type { Books } from '../quota/usage-tree.js';
import type { Holder } from './candidates.js';
import { isShielded } from './seniority.js';

export type Policies = NonNullable<ClusterQueueSpec['preemption']>;

export interface Candidate extends Holder {
  readonly member: Member;
}

export interface Victim extends Candidate {
  readonly reason:
    | 'InClusterQueue'
    | 'InCohortReclamation'
    | 'InCohortReclaimWhileBorrowing'
    | 'InCohortFairSharing';
}

export interface Preemptor {
  readonly workload: Workload;
  readonly member: Member;
  readonly policies: Policies;
}

/** Who could be preempted. */
export interface Field {
  /** By queue, in victim order. */
  readonly staying: ReadonlyMap<Member, readonly Holder[]>;
  /** Those already chosen for another preemptor. */
  readonly chosen: ReadonlySet<Workload>;
  readonly order: Order;
}

const FOR_BORROWING: Victim['reason'][] = ['InCohortReclaimWhileBorrowing', 'InCohortFairSharing'];

export function mayPreempt(policies: Policies = {}): boolean {
  const { withinClusterQueue = 'Never', reclaimWithinCohort = 'Never' } = policies;
  return withinClusterQueue !== 'Never' || reclaimWithinCohort !== 'Never';
}

/** One hunt for victims, on books to which the preemptor's charge has been added. */
export class Search {
  /** The cells in which there is too little. */
  readonly contested: readonly Cell[];
  private taken: Victim[] = [];
  private readonly exempt = new Set<Workload>();

  constructor(
    readonly preemptor: Preemptor,
    readonly cells: readonly Cell[],
    readonly books: Books,
    private readonly field: Field,
  ) {
    this.contested = cells.filter((cell) => books.available(preemptor.member, cell) < 0n);
  }

  /**
   * Repeats a strategy until a preemptor that borrows takes only borrowers. A victim that would be
   * within its own quota once the others have gone could take that straight back.
   */
  run(strategy: () => Victim[] | undefined): Victim[] | undefined {
    for (let victims = strategy(); victims; victims = strategy()) {
      for (const { member, charge } of victims) this.books.add(member, charge, -1n);
      const owners = victims.filter(
        ({ member, charge, reason }) =>
          FOR_BORROWING.includes(reason) &&
          !this.books.supposing(member, charge, 1n, () => this.isExposed(member)),
      );
      for (const { member, charge } of victims) this.books.add(member, charge);
      const owner = owners.at(-1);
      if (!owner) return victims;
      this.exempt.add(owner.workload);
    }
    return undefined;
  }

  /** For each queue that has any, those whom the policies allow, in victim order. */
  candidates(): Candidate[][] {
    const { member: own, policies } = this.preemptor;
    return [...this.field.staying].flatMap(([member, holders]) => {
      const policy = member === own ? policies.withinClusterQueue : policies.reclaimWithinCohort;
      if (!policy || policy === 'Never' || !this.isExposed(member)) return [];
      const allowed = [...this.allowed(holders, policy)].map((holder) => ({ ...holder, member }));
      return allowed.length > 0 ? [allowed] : [];
    });
  }

  /** Another queue is open to preemption while it, and its whole side of the tree, borrows. */
  isExposed(queue: Member): boolean {
    const { member: own } = this.preemptor;
    return sideOf(queue, own).every((at) => at.parent && this.books.borrows(at, this.contested));
  }

  take(victim: Victim): void {
    this.books.add(victim.member, victim.charge, -1n);
    this.taken.push(victim);
  }

  fits(mayBorrow = true): boolean {
    const { books, cells, preemptor } = this;
    if (!mayBorrow && books.borrows(preemptor.member, cells)) return false;
    return cells.every((cell) => books.available(preemptor.member, cell) >= 0n);
  }

  /** Restores the books. Gives the victims that it cannot do without, or none if it does not fit. */
  conclude(mayBorrow = true): Victim[] | undefined {
    const { books } = this;
    const fits = this.fits(mayBorrow);
    const needed: Victim[] = [];
    for (const victim of this.taken.reverse()) {
      books.add(victim.member, victim.charge);
      if (!fits || this.fits(mayBorrow)) continue;
      books.add(victim.member, victim.charge, -1n);
      needed.push(victim);
    }
    for (const { member, charge } of needed) books.add(member, charge);
    this.taken = [];
    return fits ? needed.reverse() : undefined;
  }

  private *allowed(holders: readonly Holder[], policy: string): Generator<Holder> {
    const { workload: own, member } = this.preemptor;
    const wouldBorrow = this.books.borrows(member, this.cells);
    const { chosen, order } = this.field;
    for (const holder of holders) {
      const { workload, charge } = holder;
      const lead = priorityOf(own) - priorityOf(workload);
      if (policy !== 'Any' && lead <= 0) {
        if (lead < 0 || policy === 'LowerPriority') return;
        if (order.queuedAt(workload) <= order.queuedAt(own)) continue;
      }
      if (chosen.has(workload) || this.exempt.has(workload)) continue;
      if (isShielded(workload, own, wouldBorrow)) continue;
      if (this.contested.some((cell) => charge.has(cell))) yield holder;
    }
  }
}
