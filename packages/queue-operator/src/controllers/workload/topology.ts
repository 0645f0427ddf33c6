// Keeps the topology assignment of an admitted Workload true to its Nodes and its Pods. The scheduler
// finds any new Nodes that this calls for.
import { QueueAnnotation, QueueLabel, type Workload } from '@headway-k8s/api';
import {
  controllerOf,
  hasEnded,
  indexBy,
  isDeleting,
  Node,
  patch,
  Pod,
  retryAvoidanceOf,
  timeOf,
} from '@headway-k8s/core';
import type { View, Write } from '@headway-k8s/core';
import { hasQueueGate, podsGranted, reservationTimeOf, type Admission } from '@headway-k8s/jobs';
import { podSetNamer } from '../../integrations/elastic.js';
import { labelledPods, labelPod } from '../../integrations/job-pods.js';
import { PodPlaces } from '../../integrations/pod-sets/domains.js';
import { deleteStrays, pinPods, removeGates } from '../../integrations/pod-sets/gates.js';
import { isExternal, type GenericJob, type Scope } from '../../integrations/scope.js';
import {
  hostOf,
  isByHost,
  podsIn,
  topologyAssignmentOf,
  toSlices,
} from '../../model/topology/assignment.js';
import { setAvoidedNodes } from '../../model/topology/avoided-nodes.js';
import { markUnhealthy, reassign } from '../../model/workload/transitions.js';
import { placedPodSets } from '../../scheduler/second-pass.js';
import { whyExcluded } from '../../scheduler/topology/node-filter.js';
import { hostnameOf } from '../../scheduler/topology/node-table.js';
import { AnyPod } from '../../scheduler/topology/usage.js';

const nodesByHost = indexBy(Node, (node) => [hostnameOf(node)]);

/** A Node is given up only once no Pod works on it, as one that is cordoned or silent may be doing fine. */
export function unhealthyHosts(
  workload: Workload,
  admission: Admission,
  owner: GenericJob | undefined,
  pods: readonly Pod[],
  { settings }: Scope,
  view: View,
): string[] {
  const inUse = new Set(pods.filter((pod) => !isDeleting(pod)).map(({ spec }) => spec.nodeName));
  // A placement that was made after the retry has kept off its Nodes, unless it had no others.
  const retry = owner && retryAvoidanceOf(owner.job);
  const avoided = retry && retry.at >= timeOf(reservationTimeOf(workload)) ? retry.nodes : [];
  const hosts = placedPodSets(workload, view, settings).flatMap(({ name, filter }) => {
    const placed = topologyAssignmentOf(
      admission.podSetAssignments.find((one) => one.name === name),
    );
    const isHealthy = (node: Node) =>
      inUse.has(node.metadata.name) || !whyExcluded(node, { ...filter, avoided });
    return (placed && isByHost(placed) ? placed.domains : [])
      .map(hostOf)
      .filter((host) => ![...view.bucket(nodesByHost, host)].some(isHealthy));
  });
  return [...new Set(hosts)].sort();
}

/** Frees the room of the Pods that a job no longer needs, as it does their quota. */
function trimmed(
  workload: Workload,
  admission: Admission,
  pods: readonly Pod[],
  owner: GenericJob,
): Admission | undefined {
  const podSetAssignments = admission.podSetAssignments.map((assignment) => {
    const placed = topologyAssignmentOf(assignment);
    const podSet = workload.spec?.podSets?.find(({ name }) => name === assignment.name);
    let surplus = placed && podSet ? podsIn(placed.domains) - podsGranted(workload, podSet) : 0;
    if (!placed || surplus <= 0) return assignment;
    const own = pods.filter((pod) => podSetNamer(owner)(pod) === assignment.name);
    if (own.some(hasQueueGate)) return assignment;
    const domains = new PodPlaces(placed, own).places
      .toReversed()
      .flatMap(({ values, count, pods: here }) => {
        const freed = Math.min(surplus, Math.max(0, count - here.length));
        surplus -= freed;
        return freed < count ? [{ values, count: count - freed }] : [];
      });
    if (podsIn(domains) === podsIn(placed.domains)) return assignment;
    return {
      ...assignment,
      topologyAssignment: toSlices({ levels: placed.levels, domains: domains.reverse() }),
    };
  });
  const isSame = podSetAssignments.every(
    (one, index) => one === admission.podSetAssignments[index],
  );
  return isSame ? undefined : { ...admission, podSetAssignments };
}

/** Another controller starts an external framework's job, and leaves its Pods' topology gates to the queue. */
function externalPods(workload: Workload, uid: string, view: View) {
  const { namespace, name } = workload.metadata;
  const unlabelled = (workload.spec?.podSets ?? [])
    .flatMap((podSet) =>
      view.list(AnyPod, { namespace, labels: { [QueueLabel.podSet]: podSet.name } }),
    )
    .filter(
      ({ metadata }) =>
        metadata.annotations?.[QueueAnnotation.workload] === name &&
        !metadata.labels?.[QueueLabel.podJobUid],
    );
  const pods = labelledPods(namespace, uid, view).filter((pod) => !hasEnded(pod));
  if (unlabelled.length > 0) return { pods, writes: unlabelled.map((pod) => labelPod(pod, uid)) };
  const gated = pods.filter((pod) => hasQueueGate(pod) && !isDeleting(pod));
  const { starting, strays } = pinPods(workload, pods, gated, podSetNamer(undefined));
  const lifting = [...starting].map(([pod, selector]) =>
    patch(Pod, pod, (draft) => removeGates(draft, selector)),
  );
  return { pods, writes: [...lifting, ...deleteStrays(Pod, strays)] };
}

export function keepPlacement(
  workload: Workload,
  admission: Admission,
  owner: GenericJob | undefined,
  ownPods: readonly Pod[],
  scope: Scope,
  view: View,
): Write[] {
  const { topology } = scope.settings;
  if (!topology || !admission.podSetAssignments.some((one) => one.topologyAssignment)) return [];
  const avoiding = owner ? setAvoidedNodes(workload, retryAvoidanceOf(owner.job)?.nodes ?? []) : [];
  if (avoiding.length > 0) return avoiding;
  const controller = controllerOf(workload);
  const { pods, writes } =
    controller && isExternal(controller, scope)
      ? externalPods(workload, controller.uid, view)
      : { pods: ownPods, writes: [] };
  if (writes.length > 0) return writes;
  const smaller = owner && trimmed(workload, admission, pods, owner);
  if (smaller) return reassign(workload, smaller, view.now());
  if (!topology.replacesNodes) return [];
  return markUnhealthy(
    workload,
    unhealthyHosts(workload, admission, owner, pods, scope, view),
    view.now(),
  );
}
