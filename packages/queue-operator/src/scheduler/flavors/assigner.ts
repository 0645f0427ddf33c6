// Choosing flavors, and a size, for one claim.
import { writeAmounts } from '@headway-k8s/core';
import type { Admission } from '@headway-k8s/jobs';
import type { ClusterQueueSpec, Flavor } from '../../model/queues/spec.js';
import type { Terms } from '../../model/workload/verdict.js';
import type { Victim } from '../preemption/search.js';
import {
  amountAt,
  cellOf,
  enterAll,
  type Cell,
  type Charge,
  type Ledger,
} from '../quota/flavor-resource.js';
import { contestedLabel } from './eligibility.js';
import { amountsOf, totalOf, type Claim, type Need, type PodSetClaim } from './request.js';

/** From best to worst. `await` needs only that Workloads which are stopping anyway have gone. */
const MODES = ['fit', 'await', 'reclaim', 'preempt'] as const;

/** What it would take to give a queue some quota. */
export interface Prospect {
  readonly mode: (typeof MODES)[number];
  /** How far up the tree it borrows. 0 is not at all. */
  readonly level: number;
  readonly victims: readonly Victim[];
}

/** Undefined if the charge cannot be had. */
export type Judge = (charge: Charge) => Prospect | undefined;

type Fungibility = NonNullable<ClusterQueueSpec['flavorFungibility']>;

interface Choice {
  readonly podSet: PodSetClaim;
  /** One for each of its needs. */
  readonly flavors: readonly Flavor[];
}

export interface Placement extends Prospect {
  readonly charge: Charge;
  readonly choices: readonly Choice[];
}

/** The need for which no flavor was found, and what had been chosen until then. */
export interface Shortfall extends Choice {
  readonly need: Need;
  readonly charge: Charge;
}

export function clash(flavor: Flavor, chosen: readonly Flavor[]): Flavor | undefined {
  return chosen.find((other) => contestedLabel(flavor.nodes, other.nodes) !== undefined);
}

function endsSearch({ mode, level }: Prospect, fungibility: Fungibility): boolean {
  const { whenCanBorrow = 'MayStopSearch', whenCanPreempt = 'TryNextFlavor' } = fungibility;
  if (mode !== 'fit' && whenCanPreempt === 'TryNextFlavor') return false;
  return level === 0 || whenCanBorrow === 'MayStopSearch';
}

function isBetter(a: Prospect, b: Prospect, { preference }: Fungibility): boolean {
  const byMode = MODES.indexOf(a.mode) - MODES.indexOf(b.mode);
  const byLevel = a.level - b.level;
  return (preference === 'PreemptionOverBorrowing' ? byLevel || byMode : byMode || byLevel) < 0;
}

function chooseFlavor(
  { podSet, need, flavors: chosen, charge }: Shortfall,
  fungibility: Fungibility,
  judge: Judge,
) {
  const amounts = [...amountsOf(need, podSet)].filter(([, quantity]) => quantity > 0n);
  let best: { flavor: Flavor; cells: Charge; prospect: Prospect } | undefined;
  for (const flavor of need.flavors) {
    if (clash(flavor, chosen)) continue;
    const cells = new Map<Cell, bigint>(amounts.map(([name, q]) => [cellOf(flavor.name, name), q]));
    const prospect = judge(new Map([...cells].map(([c, q]) => [c, q + amountAt(charge, c)])));
    if (!prospect) continue;
    if (endsSearch(prospect, fungibility)) return { flavor, cells, prospect };
    if (!best || isBetter(prospect, best.prospect, fungibility)) best = { flavor, cells, prospect };
  }
  return best;
}

/**
 * Gives each pod set in turn its flavors, and never goes back on a choice. Undefined if each part
 * could be had by preempting, but not the whole.
 */
export function assign(
  claim: Claim,
  fungibility: Fungibility | undefined = {},
  judge: Judge,
): Placement | Shortfall | undefined {
  const charge: Ledger = new Map();
  const choices: Choice[] = [];
  const prospects: Prospect[] = [];
  for (const podSet of claim) {
    const flavors: Flavor[] = [];
    for (const need of podSet.needs) {
      const step = { podSet, need, flavors, charge };
      const choice = chooseFlavor(step, fungibility, judge);
      if (!choice) return step;
      flavors.push(choice.flavor);
      prospects.push(choice.prospect);
      enterAll(charge, choice.cells);
    }
    choices.push({ podSet, flavors });
  }
  const whole = prospects.length === 1 ? prospects[0] : judge(charge);
  return whole && { ...whole, charge, choices };
}

export const placed = (result: Placement | Shortfall | undefined) =>
  result && 'mode' in result ? result : undefined;

const resized = (claim: Claim, count: number): Claim =>
  claim.map((podSet) => (podSet.minCount < podSet.count ? { ...podSet, count } : podSet));

export const smallest = (claim: Claim): Claim =>
  claim.map((podSet) => ({ ...podSet, count: podSet.minCount }));

/** Places a claim whole, or else with as many Pods as can be placed, down to its `minCount`. */
export function placeLargest(claim: Claim, place: (sized: Claim) => Placement | undefined) {
  let best = place(claim);
  const elastic = claim.find(({ minCount, count }) => minCount < count);
  if (best || !elastic) return best;
  for (let [low, high] = [elastic.minCount, elastic.count - 1]; low <= high;) {
    const middle = Math.floor((low + high) / 2);
    const placement = place(resized(claim, middle));
    if (placement) {
      best = placement;
      low = middle + 1;
    } else high = middle - 1;
  }
  return best;
}

const podsIn = (claim: Claim) => claim.reduce((total, { count }) => total + count, 0);

export function termsFor({ choices }: Placement): Terms {
  const flavors = new Set(choices.flatMap((choice) => choice.flavors.map(({ name }) => name)));
  return { pods: podsIn(choices.map(({ podSet }) => podSet)), flavors: [...flavors] };
}

/** A claim that can be met only on these terms. */
export function onTerms(claim: Claim, { pods, flavors }: Terms): Claim {
  const fewer = Math.max(0, podsIn(claim) - pods);
  return claim.map((podSet) => {
    const count = Math.max(podSet.minCount, podSet.count - fewer);
    const needs = podSet.needs.map((need) => ({
      ...need,
      flavors: need.flavors.filter(({ name }) => flavors.includes(name)),
    }));
    return { ...podSet, count, minCount: count, needs };
  });
}

export function assignmentsOf({ choices }: Placement): Admission['podSetAssignments'] {
  return choices.map(({ podSet, flavors }) => ({
    name: podSet.name,
    count: podSet.count,
    flavors: Object.fromEntries(
      podSet.needs.flatMap(({ perPod }, index) =>
        [...perPod.keys()].map((resource) => [resource, flavors[index]?.name ?? '']),
      ),
    ),
    resourceUsage: writeAmounts(totalOf(podSet)),
  }));
}
