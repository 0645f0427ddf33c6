// This folder chooses flavors and a size for one Workload, as Kueue's pkg/scheduler/flavorassigner
// does.
import { writeAmounts } from '@headway-k8s/core';
import type { Admission } from '@headway-k8s/jobs';
import type { Flavor } from '../../model/queues/active-queue.js';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import type { Terms } from '../../model/workload/verdict.js';
import type { Victim } from '../preemption/search.js';
import type { WorkloadUsage } from '../quota/capacity.js';
import type { CohortNode } from '../quota/cohort-node.js';
import {
  addQuantities,
  amountAt,
  flavorResourceOf,
  type FlavorResourceQuantities,
  type MutableQuantities,
} from '../quota/flavor-resource.js';
import { conflictingLabel } from './eligibility.js';
import {
  amountsOf,
  totalOf,
  type GroupRequest,
  type PodSetRequest,
  type WorkloadRequest,
} from './request.js';

/** From best to worst. `await` evicts nobody: it waits for Workloads that are already stopping. */
const MODES = ['fit', 'await', 'reclaim', 'preempt'] as const;

/** What it would take to give a queue some quota. */
export interface Fit {
  readonly mode: (typeof MODES)[number];
  /** How far up the cohort tree the queue would borrow. 0 is not at all. */
  readonly borrowingLevel: number;
  readonly victims: readonly Victim[];
}

type Fungibility = NonNullable<ClusterQueueSpec['flavorFungibility']>;

/** The ClusterQueue to assign flavors in, and how to test them. */
export interface FlavorAssigner {
  readonly node: CohortNode;
  readonly fungibility?: Fungibility;
  /** Undefined if the usage cannot be had. */
  readonly checkFit: (usage: WorkloadUsage) => Fit | undefined;
}

interface PodSetFlavors {
  readonly podSet: PodSetRequest;
  /** A flavor for each of the pod set's resource groups. */
  readonly flavors: readonly Flavor[];
}

/** The flavors and sizes chosen for all pod sets of a Workload. Kueue calls it an `Assignment`. */
export interface FlavorAssignment extends Fit, WorkloadUsage {
  readonly podSets: readonly PodSetFlavors[];
}

/** An assignment as far as it got: `group` is the resource group that has no flavor yet. */
export interface IncompleteAssignment extends PodSetFlavors {
  readonly group: GroupRequest;
  readonly quantities: FlavorResourceQuantities;
}

/** A fit with no preemption. */
export const freeFit = (borrowingLevel = 0): Fit => ({ mode: 'fit', borrowingLevel, victims: [] });

export function conflictingFlavor(flavor: Flavor, chosen: readonly Flavor[]): Flavor | undefined {
  return chosen.find((other) => conflictingLabel(flavor.spec, other.spec) !== undefined);
}

function endsSearch({ mode, borrowingLevel }: Fit, fungibility: Fungibility): boolean {
  const { whenCanBorrow = 'MayStopSearch', whenCanPreempt = 'TryNextFlavor' } = fungibility;
  if (mode !== 'fit' && whenCanPreempt === 'TryNextFlavor') return false;
  return borrowingLevel === 0 || whenCanBorrow === 'MayStopSearch';
}

function isPreferred(a: Fit, b: Fit, { preference }: Fungibility): boolean {
  const byMode = MODES.indexOf(a.mode) - MODES.indexOf(b.mode);
  const byLevel = a.borrowingLevel - b.borrowingLevel;
  return (preference === 'PreemptionOverBorrowing' ? byLevel || byMode : byMode || byLevel) < 0;
}

function chooseFlavor(
  { podSet, group, flavors: chosen, quantities }: IncompleteAssignment,
  { node, fungibility = {}, checkFit }: FlavorAssigner,
) {
  const amounts = [...amountsOf(group, podSet)].filter(([, amount]) => amount > 0n);
  let best: { flavor: Flavor; added: FlavorResourceQuantities; fit: Fit } | undefined;
  for (const flavor of group.flavors) {
    if (conflictingFlavor(flavor, chosen)) continue;
    const added = new Map(
      amounts.map(([name, amount]) => [flavorResourceOf(flavor.name, name), amount]),
    );
    const totals = new Map(
      [...added].map(([fr, amount]) => [fr, amount + amountAt(quantities, fr)]),
    );
    const fit = checkFit({ node, quantities: totals });
    if (!fit) continue;
    if (endsSearch(fit, fungibility)) return { flavor, added, fit };
    if (!best || isPreferred(fit, best.fit, fungibility)) best = { flavor, added, fit };
  }
  return best;
}

/**
 * Gives each pod set in turn its flavors, and never goes back on a choice. Undefined if each part
 * could be had by preempting, but not the whole.
 */
export function tryAssign(
  request: WorkloadRequest,
  assigner: FlavorAssigner,
): FlavorAssignment | IncompleteAssignment | undefined {
  const { node, checkFit } = assigner;
  const quantities: MutableQuantities = new Map();
  const podSets: PodSetFlavors[] = [];
  const fits: Fit[] = [];
  for (const podSet of request) {
    const flavors: Flavor[] = [];
    for (const group of podSet.groups) {
      const soFar = { podSet, group, flavors, quantities };
      const choice = chooseFlavor(soFar, assigner);
      if (!choice) return soFar;
      flavors.push(choice.flavor);
      fits.push(choice.fit);
      addQuantities(quantities, choice.added);
    }
    podSets.push({ podSet, flavors });
  }
  const whole = fits.length === 1 ? fits[0] : checkFit({ node, quantities });
  return whole && { ...whole, node, quantities, podSets };
}

export function assign(
  request: WorkloadRequest,
  assigner: FlavorAssigner,
): FlavorAssignment | undefined {
  const result = tryAssign(request, assigner);
  return result && 'mode' in result ? result : undefined;
}

const resized = (request: WorkloadRequest, count: number): WorkloadRequest =>
  request.map((podSet) => (podSet.minCount < podSet.count ? { ...podSet, count } : podSet));

export const atMinCount = (request: WorkloadRequest): WorkloadRequest =>
  request.map((podSet) => ({ ...podSet, count: podSet.minCount }));

/**
 * Assigns the whole request, or by partial admission as many Pods as fit, down to its `minCount`.
 */
export function assignLargest(
  request: WorkloadRequest,
  assigner: FlavorAssigner,
): FlavorAssignment | undefined {
  let best = assign(request, assigner);
  const reducible = request.find(({ minCount, count }) => minCount < count);
  if (best || !reducible) return best;
  let low = reducible.minCount;
  let high = reducible.count - 1;
  while (low <= high) {
    const middle = Math.floor((low + high) / 2);
    const assignment = assign(resized(request, middle), assigner);
    if (assignment) {
      best = assignment;
      low = middle + 1;
    } else high = middle - 1;
  }
  return best;
}

const podsIn = (request: WorkloadRequest) => request.reduce((total, { count }) => total + count, 0);

export function termsFor({ podSets }: FlavorAssignment): Terms {
  const flavors = new Set(podSets.flatMap((one) => one.flavors.map(({ name }) => name)));
  return { pods: podsIn(podSets.map(({ podSet }) => podSet)), flavors: [...flavors] };
}

/** Narrows a request to the size and the flavors that it was promised. */
export function onTerms(request: WorkloadRequest, { pods, flavors }: Terms): WorkloadRequest {
  const fewer = Math.max(0, podsIn(request) - pods);
  return request.map((podSet) => {
    const count = Math.max(podSet.minCount, podSet.count - fewer);
    const groups = podSet.groups.map((group) => ({
      ...group,
      flavors: group.flavors.filter(({ name }) => flavors.includes(name)),
    }));
    return { ...podSet, count, minCount: count, groups };
  });
}

export function podSetAssignmentsOf({ podSets }: FlavorAssignment): Admission['podSetAssignments'] {
  return podSets.map(({ podSet, flavors }) => ({
    name: podSet.name,
    count: podSet.count,
    flavors: Object.fromEntries(
      podSet.groups.flatMap(({ perPod }, index) =>
        [...perPod.keys()].map((resource) => [resource, flavors[index]?.name ?? '']),
      ),
    ),
    resourceUsage: writeAmounts(totalOf(podSet)),
  }));
}
