// What a queue could have if nothing else ran.
import { describeAmounts, filterAmounts } from '@headway-k8s/core';
import type { Flavor, Offer } from '../../model/queues/spec.js';
import { neverFits, type Verdict } from '../../model/workload/verdict.js';
import type { Member } from '../quota/cohort-node.js';
import { amountAt, cellOf, excess, type Charge } from '../quota/flavor-resource.js';
import { Books } from '../quota/usage-tree.js';
import {
  assign,
  clash,
  placed,
  placeLargest,
  smallest,
  type Judge,
  type Shortfall,
} from './assigner.js';
import { amountsOf, type Claim } from './request.js';

function describe({ podSet, need, flavors, charge }: Shortfall, member: Member): string {
  const idle = new Books();
  const amounts = amountsOf(need, podSet);
  const why = (flavor: Flavor) => {
    const rival = clash(flavor, flavors);
    if (rival) {
      return `cannot have both flavor ${rival.name} and ${flavor.name}, whose node labels differ`;
    }
    const left = (resource: string) => {
      const cell = cellOf(flavor.name, resource);
      return excess(idle.available(member, cell), amountAt(charge, cell));
    };
    const wanted = filterAmounts(
      amounts,
      (resource) => (amounts.get(resource) ?? 0n) > left(resource),
    );
    const most = new Map([...wanted.keys()].map((resource) => [resource, left(resource)]));
    return `needs ${describeAmounts(wanted)} where flavor ${flavor.name} has ${describeAmounts(most)}`;
  };
  return `pod set ${podSet.name} ${need.flavors.map(why).join(', and ')}`;
}

/** Tells "never" from "not yet". */
export function whyNever(claim: Claim, member: Member, offer: Offer): Verdict | undefined {
  const idle = new Books();
  const judge: Judge = (charge) => {
    if (idle.lacking(member, charge).length > 0) return undefined;
    const level = idle.supposing(member, charge, 1n, () => idle.level(member, [...charge.keys()]));
    return { mode: 'fit', level, victims: [] };
  };
  const attempt = (sized: Claim) => assign(sized, offer.spec.flavorFungibility, judge);
  if (placeLargest(claim, (sized) => placed(attempt(sized)))) return undefined;
  const shortfall = attempt(smallest(claim)) as Shortfall;
  const where = `in ClusterQueue ${member.name}${member.parent ? ', with all it may borrow' : ''}`;
  return neverFits(`${where}, ${describe(shortfall, member)}`);
}

/** What a claim would take of its queue's nominal quota, if that alone can hold it. */
export function withinNominal(claim: Claim, { quota }: Member): Charge | undefined {
  const judge: Judge = (charge) =>
    [...charge].every(([cell, quantity]) => quantity <= amountAt(quota, cell))
      ? { mode: 'fit', level: 0, victims: [] }
      : undefined;
  return placed(assign(smallest(claim), {}, judge))?.charge;
}
