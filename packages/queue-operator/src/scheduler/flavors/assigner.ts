// This folder chooses flavors and a size for one Workload, as Kueue's pkg/scheduler/flavorassigner
// does.
import { writeAmounts } from '@headway-k8s/core';
import type { Admission } from '@headway-k8s/jobs';
import type { Terms } from '../../model/workload/verdict.js';
import type { Capacity, WorkloadUsage } from '../quota/capacity.js';
import type { CohortNode } from '../quota/cohort-node.js';
import {
  FlavorSearch,
  type Fit,
  type FitTest,
  type FlavorAssignment,
  type Fungibility,
} from './flavor-search.js';
import { totalOf, type WorkloadRequest, isPlacedByTopology } from './request.js';
import { isPlacedLater, type ChosenFlavors } from './topology.js';
import { toSlices } from '../../model/topology/assignment.js';
import { place } from '../topology/place.js';
import { type Room } from '../topology/room.js';

/** The bound of a search in free quota. */
export const MAX_TRIES = 2000;

/** The ClusterQueue to assign flavors in, and how to test them. */
export interface FlavorAssigner {
  readonly node: CohortNode;
  readonly fungibility?: Fungibility;
  readonly free: FitTest;
  /** Set if the queue may preempt. It passes all that `free` does, and more. */
  readonly preempting?: FitTest;
}

/** The test for what fits all of these with no preemption. The first gives the borrowing level. */
export function inFreeQuota(capacity: Capacity, ...others: readonly Capacity[]): FitTest {
  const checkFit = (usage: WorkloadUsage) =>
    capacity.fits(usage) && others.every((other) => other.fits(usage))
      ? ({ mode: 'fit', borrowingLevel: capacity.borrowingLevelWith(usage), victims: [] } as const)
      : undefined;
  return { checkFit, maxTries: MAX_TRIES };
}

/** Adds where a usage's Pods would go. Undefined unless they fit in all these rooms. */
export function withPlacement(
  fit: Fit | undefined,
  { demand }: WorkloadUsage,
  rooms: readonly (Room | undefined)[],
): Fit | undefined {
  if (!fit || !demand) return fit;
  const [room, ...others] = rooms.filter((one) => one !== undefined);
  if (!room) return fit;
  const placed = place(demand, [room, ...others]);
  return placed && { ...fit, placed };
}

/** Adds to a test of quota that the Pods fit in all these rooms. */
export function inRoom(test: FitTest, ...rooms: readonly (Room | undefined)[]): FitTest {
  return { ...test, checkFit: (usage) => withPlacement(test.checkFit(usage), usage, rooms) };
}

function assign(
  request: WorkloadRequest,
  { node, fungibility = {}, free, preempting }: FlavorAssigner,
): FlavorAssignment | undefined {
  const search = (test: FitTest) => new FlavorSearch(request, node, test, fungibility).run();
  if (!preempting) return search(free);
  const groups = request.flatMap((podSet) => podSet.groups);
  const isSingle = groups.length < 2 && !isPlacedByTopology(request);
  if (isSingle || groups.every(({ flavors }) => flavors.length < 2)) {
    return search(preempting);
  }
  // The best flavor for one pod set can force a preemption for the next, or for room on its Nodes,
  // which another would avoid.
  const { whenCanPreempt, preference } = fungibility;
  return whenCanPreempt === 'MayStopSearch' || preference === 'PreemptionOverBorrowing'
    ? (search(preempting) ?? search(free))
    : (search(free) ?? search(preempting));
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

function placementOf(own: ChosenFlavors, { podSets, placed }: FlavorAssignment) {
  const { topologyAssignment } = own.podSet.held?.assignment ?? {};
  if (isPlacedLater(own, podSets)) return { topologyAssignment, delayedTopologyRequest: 'Pending' };
  const { levels, domains } = placed?.find(({ podSet }) => podSet === own.podSet.name) ?? {};
  return levels && { topologyAssignment: toSlices({ levels, domains }) };
}

export function podSetAssignmentsOf(assignment: FlavorAssignment): Admission['podSetAssignments'] {
  return assignment.podSets.map(({ podSet, flavors }, index, all) => ({
    ...placementOf(all[index] as ChosenFlavors, assignment),
    name: podSet.name,
    count: podSet.count,
    // A pod set that has shrunk to nothing keeps its flavors, whose selectors its template still has.
    flavors: {
      ...podSet.held?.assignment?.flavors,
      ...Object.fromEntries(
        podSet.groups.flatMap(({ perPod }, index) =>
          [...perPod.keys()].map((resource) => [resource, flavors[index]?.name ?? '']),
        ),
      ),
    },
    resourceUsage: writeAmounts(totalOf(podSet)),
  }));
}
