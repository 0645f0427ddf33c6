import type { Workload } from '@headway-k8s/api';
import type { PreemptionStrategy } from '../config/settings.js';
import type { Order } from '../model/workload/order.js';
import type { Placement, Prospect } from './flavors/assigner.js';
import type { Entry } from './pending/cursor.js';
import type { Holders } from './preemption/candidates.js';
import { classicalVictims, preemptsToBorrow } from './preemption/classical.js';
import { fairVictims } from './preemption/fair.js';
import {
  mayPreempt,
  Search,
  type Candidate,
  type Field,
  type Victim,
} from './preemption/search.js';
import type { Member } from './quota/cohort-node.js';
import { amountAt, type Cell, type Charge } from './quota/flavor-resource.js';
import { Books } from './quota/usage-tree.js';

export interface Occupancy {
  /** For every queue of the tree, active or not. */
  readonly usage: readonly (readonly [Member, Charge])[];
  /** Needed only if some queue may preempt. */
  readonly holders: ReadonlyMap<Member, Holders>;
  readonly order: Order;
  /** Set under fair sharing. */
  readonly strategies: readonly PreemptionStrategy[] | undefined;
}

/**
 * Usage as it is, and as it will be. An admission must fit both: the first so that no quota is
 * given twice, and the second so that it takes nothing that is being freed for another.
 */
export class Outlook {
  /** Once those who are leaving have gone, and those who wait for that have come. */
  readonly future = new Books();
  private readonly present = new Books();
  private readonly leaving: Candidate[] = [];
  private readonly field: Field & { readonly chosen: Set<Workload> };

  constructor(private readonly occupancy: Occupancy) {
    const { usage, holders, order } = occupancy;
    for (const [member, charge] of usage) {
      this.present.add(member, charge);
      this.future.add(member, charge);
    }
    const staying = new Map([...holders].map(([member, of]) => [member, of.staying]));
    this.field = { staying, chosen: new Set(), order };
    for (const [member, { leaving }] of holders) {
      for (const holder of leaving) this.leave({ ...holder, member });
    }
  }

  judge(entry: Entry, charge: Charge, mayEvict: boolean): Prospect | undefined {
    const { member, offer } = entry.group;
    const { future, present } = this;
    const cells = [...charge.keys()];
    const level = () => future.level(member, cells);
    const preempts = mayPreempt(offer.spec.preemption);

    if (future.lacking(member, charge).length === 0) {
      const mode = present.lacking(member, charge).length === 0 ? 'fit' : 'await';
      if (mode === 'await' && !preempts) return undefined;
      return { mode, level: future.supposing(member, charge, 1n, level), victims: [] };
    }
    if (!preempts || !mayEvict) return undefined;
    return future.supposing(member, charge, 1n, () => {
      const victims = this.victimsFor(entry, charge);
      if (!victims) return undefined;
      for (const victim of victims) future.add(victim.member, victim.charge, -1n);
      const mode = victims.some((victim) => victim.member === member) ? 'preempt' : 'reclaim';
      const prospect = { mode, level: level(), victims } as const;
      for (const victim of victims) future.add(victim.member, victim.charge);
      return prospect;
    });
  }

  admit(member: Member, { charge }: Placement): void {
    this.present.add(member, charge);
    this.future.add(member, charge);
  }

  /** Promises quota that is not free yet. Gives the Workloads that have to stop first. */
  promise(member: Member, { charge, victims }: Placement): Workload[] {
    const lacking = this.present.lacking(member, charge);
    const inTheWay = this.leaving.filter(
      (other) => other.member.root === member.root && lacking.some((c) => other.charge.has(c)),
    );
    for (const victim of victims) this.leave(victim);
    this.future.add(member, charge);
    return [...inTheWay, ...victims].map(({ workload }) => workload);
  }

  private leave(holder: Candidate): void {
    this.future.add(holder.member, holder.charge, -1n);
    this.field.chosen.add(holder.workload);
    this.leaving.push(holder);
  }

  private victimsFor({ workload, group }: Entry, charge: Charge): Victim[] | undefined {
    const { member, offer, never } = group;
    const { strategies } = this.occupancy;
    const policies = offer.spec.preemption ?? {};
    const preemptor = { workload, member, policies };
    const search = new Search(preemptor, [...charge.keys()], this.future, this.field);

    const reclaims = (policies.reclaimWithinCohort ?? 'Never') !== 'Never';
    const isOwed = (cell: Cell) =>
      amountAt(charge, cell) <= amountAt(member.quota, cell) ||
      this.future.level(member, [cell]) < member.root.height;
    const isEntitled =
      preemptsToBorrow(policies) || (strategies && reclaims) || search.contested.every(isOwed);
    if (never || !isEntitled) return undefined;
    return search.run(() =>
      strategies ? fairVictims(search, strategies) : classicalVictims(search, charge),
    );
  }
}
