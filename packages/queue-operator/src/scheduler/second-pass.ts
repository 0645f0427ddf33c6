// Places the Pods of a Workload that already holds quota: once its Nodes are provisioned, when one of
// them has failed, or when it needs Pods again that it had finished with.
import { ResourceFlavor, Workload } from '@headway-k8s/api';
import { indexBy, type View, type Write } from '@headway-k8s/core';
import {
  checksIn,
  evictionOf,
  heldAdmission,
  podsGranted,
  type Admission,
  type WorkloadStatus,
  unhealthyNodesOf,
} from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { readShape } from '../model/requests/shape.js';
import {
  hostOf,
  isByHost,
  isDelayed,
  podsIn,
  topologyAssignmentOf,
  toSlices,
} from '../model/topology/assignment.js';
import { avoidedNodesOf } from '../model/topology/avoided-nodes.js';
import { UNCONSTRAINED, whyLevelsUnsuited } from '../model/topology/request.js';
import type { Assignment } from '../model/workload/assignment.js';
import { evict, reassign, evictWithBackoff } from '../model/workload/transitions.js';
import type { InFlightQuery } from './in-flight.js';
import type { Demand, PodSetDemand } from './topology/demand.js';
import { whyNoRoom } from './topology/explain.js';
import { nodeFilterOf } from './topology/node-filter.js';
import { place } from './topology/place.js';
import type { Room } from './topology/room.js';
import { placedBy, requestsOf, type PlacedPods } from './topology/usage.js';
import { levelsOf } from '../model/queues/active-queue.js';

function keptDomains(workload: Workload, assignment: Assignment) {
  const placed = topologyAssignmentOf(assignment);
  const unhealthy = placed && isByHost(placed) ? unhealthyNodesOf(workload) : [];
  return placed?.domains.filter((domain) => !unhealthy.includes(hostOf(domain))) ?? [];
}

const isPlaced = (assignment: Assignment) =>
  !!assignment.topologyAssignment || isDelayed(assignment);

function podsLacking(workload: Workload, assignment: Assignment): number {
  const podSet =
    isPlaced(assignment) && workload.spec?.podSets?.find(({ name }) => name === assignment.name);
  return podSet
    ? Math.max(0, podsGranted(workload, podSet) - podsIn(keptDomains(workload, assignment)))
    : 0;
}

/** By ClusterQueue. */
export const awaitingSecondPass = indexBy(Workload, (workload) => {
  const admission = heldAdmission(workload);
  if (!admission?.podSetAssignments.some(isPlaced) || evictionOf(workload)) return [];
  const isDue = admission.podSetAssignments.some(isDelayed)
    ? checksIn(workload, 'Pending', 'Retry', 'Rejected').length === 0
    : unhealthyNodesOf(workload).length > 0 ||
      admission.podSetAssignments.some((one) => podsLacking(workload, one) > 0);
  return isDue ? [admission.clusterQueue] : [];
});

/** The pod sets of a Workload that have domains or wait for them, each with the Pods that lack one. */
export function placedPodSets(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): PodSetDemand[] {
  const assignments = heldAdmission(workload)?.podSetAssignments.filter(isPlaced) ?? [];
  const shape = readShape({ spec: workload.spec });
  const flavorsOf = ({ flavors = {} }: Assignment) =>
    [...new Set(Object.values(flavors))].map((name) => view.spec(ResourceFlavor, { name }) ?? {});
  const levelsIn = (assignment: Assignment | undefined) => {
    const name =
      assignment && flavorsOf(assignment).find((spec) => spec.topologyName)?.topologyName;
    return name ? levelsOf(name, view) : undefined;
  };
  return shape.flatMap(({ name, pod, topology: request = UNCONSTRAINED }) => {
    const assignment = assignments.find((one) => one.name === name);
    if (!assignment) return [];
    const peer = shape.find(
      (other) => other.name !== name && request.group && other.topology?.group === request.group,
    );
    const answers = checksIn(workload, 'Ready')
      .flatMap(({ podSetUpdates = [] }) => podSetUpdates.filter((update) => update.name === name))
      .map(({ nodeSelector: nodeLabels, tolerations }) => ({ nodeLabels, tolerations }));
    const levels =
      levelsIn(assignment) ?? levelsIn(assignments.find((one) => one.name === peer?.name));
    return [
      {
        name,
        count: podsLacking(workload, assignment),
        requests: requestsOf(workload, assignment),
        filter: nodeFilterOf(pod, [...flavorsOf(assignment), ...answers], avoidedNodesOf(workload)),
        levels: levels ?? topologyAssignmentOf(assignment)?.levels ?? [],
        request,
        kept: keptDomains(workload, assignment),
        fillsGaps: settings.topology?.fillsGaps === true && request.mode === 'unconstrained',
      },
    ];
  });
}

/** Why a demand cannot be placed, as a clause. */
export function whyUnplaced(demand: Demand, room: Room): string {
  const why = demand.map(({ request, levels }) => whyLevelsUnsuited(request, levels)).find(Boolean);
  return why ? `its Topology ${why}` : whyNoRoom(demand, room);
}

function placeAgain(workload: Workload, room: Room, view: View, settings: QueueSettings): Write[] {
  const admission = heldAdmission(workload) as Admission;
  const demand = placedPodSets(workload, view, settings);
  const isSuited = demand.every(
    ({ request, levels }) => levels.length > 0 && !whyLevelsUnsuited(request, levels),
  );
  const placed = isSuited ? place(demand, [room]) : undefined;
  if (placed) {
    room.take(placed);
    const podSetAssignments = admission.podSetAssignments.map((assignment) => {
      const { levels, domains } = placed.find(({ podSet }) => podSet === assignment.name) ?? {};
      if (!levels) return assignment;
      const delayedTopologyRequest = assignment.delayedTopologyRequest && 'Ready';
      return {
        ...assignment,
        topologyAssignment: toSlices({ levels, domains }),
        delayedTopologyRequest,
      };
    });
    return reassign(workload, { ...admission, podSetAssignments }, view.now());
  }
  // The Nodes that were provisioned for it may still be joining, so it keeps its quota.
  if (admission.podSetAssignments.some(isDelayed)) return [];
  const failed = unhealthyNodesOf(workload).join(', ');
  const why = whyUnplaced(demand, room);
  const cause = failed
    ? {
        reason: 'NodeFailures',
        message: `It can no longer use Node ${failed}, and no other can replace it: ${why}.`,
      }
    : {
        reason: 'Outgrown',
        message: `It has restarted, and the room that it had freed is in use: ${why}.`,
      };
  // A check answers only after placement, so the next try may be given the same Nodes.
  const isNarrowed = checksIn(workload, 'Ready').some(({ podSetUpdates = [] }) =>
    podSetUpdates.some(({ nodeSelector }) => nodeSelector),
  );
  return isNarrowed
    ? evictWithBackoff(workload, cause, settings.backoff, view.now())
    : evict(workload, cause, view.now());
}

/** The admission with which a write replaces one that its Workload holds. */
function reassignmentIn(write: Write): Admission | undefined {
  if (write.verb !== 'applyStatus' || !heldAdmission(write.target)) return undefined;
  const { admission } = write.status as WorkloadStatus;
  return admission === (write.target as Workload).status?.admission ? undefined : admission;
}

/** The part of a new admission's room that the Workload did not hold before. */
function addedBy(workload: Workload, admission: Admission | undefined): PlacedPods[] {
  const before = placedBy(workload, heldAdmission(workload));
  return placedBy(workload, admission).map((placed) => {
    const old = before.find(({ podSet }) => podSet === placed.podSet)?.domains ?? [];
    const held = new Map(old.map(({ values, count }) => [values.join(), count]));
    const domains = placed.domains.map(({ values, count }) => ({
      values,
      count: count - (held.get(values.join()) ?? 0),
    }));
    return { ...placed, holder: '', domains: domains.filter(({ count }) => count > 0) };
  });
}

/** Takes from `room` what it gives out, and what earlier passes gave that is not stored yet. */
export function secondPass(
  due: readonly Workload[],
  room: Room,
  inFlightWrites: InFlightQuery,
  view: View,
  settings: QueueSettings,
): Write[] {
  const sent = (inFlightWrites?.((write) => !!reassignmentIn(write)) ?? []).filter(
    (write) => write.verb === 'applyStatus',
  );
  for (const write of sent) {
    // Read the Workload to subscribe to it, as any change to it settles the write.
    view.get(Workload, write.target.metadata);
    for (const placed of addedBy(write.target, reassignmentIn(write))) room.assume(placed);
  }
  return due.flatMap((workload) => {
    const again = sent.find(({ target }) => target.metadata.uid === workload.metadata.uid);
    return again ? [{ ...again }] : placeAgain(workload, room, view, settings);
  });
}
