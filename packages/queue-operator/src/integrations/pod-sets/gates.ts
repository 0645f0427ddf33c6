// Lifts the queue's gates from single Pods, and pins each to its domain if its pod set has any.
import { QueueGate, type Workload } from '@headway-k8s/api';
import {
  remove,
  type Draft,
  type Kind,
  type Labels,
  type Pod,
  type Write,
} from '@headway-k8s/core';
import { hasQueueGate, unhealthyNodesOf, type PodRanks } from '@headway-k8s/jobs';
import { topologyAssignmentOf } from '../../model/topology/assignment.js';
import { assignmentOf } from '../../model/workload/assignment.js';
import { PodPlaces, storedRanksOf } from './domains.js';

const OWN_GATES: readonly string[] = Object.values(QueueGate);

export function removeGates({ spec }: Draft<Pod>, selector?: Labels): void {
  const others = spec.schedulingGates?.filter(({ name }) => !OWN_GATES.includes(name));
  spec.schedulingGates = others?.length ? others : undefined;
  if (selector) spec.nodeSelector = { ...spec.nodeSelector, ...selector };
}

export interface Pinning {
  /** The Pods that may start, each with its domain's labels if it is placed by topology. */
  readonly starting: ReadonlyMap<Pod, Labels | undefined>;
  readonly strays: readonly Pod[];
}

/** `pods` are all that a Workload has, and `due` those that quota lets start. */
export function pinPods(
  workload: Workload,
  pods: readonly Pod[],
  due: readonly Pod[],
  podSetOf: (pod: Pod) => string | undefined,
  ranksOf: (podSet: string) => PodRanks | undefined = () => undefined,
): Pinning {
  const starting = new Map<Pod, Labels | undefined>(due.map((pod) => [pod, undefined]));
  const strays: Pod[] = [];
  for (const podSet of workload.spec?.podSets ?? []) {
    const { name } = podSet;
    const assignment = topologyAssignmentOf(assignmentOf(workload, name));
    const own = assignment ? pods.filter((pod) => podSetOf(pod) === name) : [];
    if (!assignment || own.every((pod) => pod.spec.nodeName && !hasQueueGate(pod))) continue;
    const places = new PodPlaces(assignment, own, unhealthyNodesOf(workload));
    const gated = own.filter((pod) => starting.delete(pod));
    for (const [pod, selector] of places.assign(gated, ranksOf(name) ?? storedRanksOf(podSet)))
      starting.set(pod, selector);
    strays.push(...places.strays);
  }
  return { starting, strays };
}

/** A node selector cannot be changed, so such a Pod makes way for one that gets the new domain. */
export function deleteStrays(kind: Kind<Pod>, strays: readonly Pod[]): Write[] {
  return strays.map((pod) => {
    const message = `Deleted Pod ${pod.metadata.name}, which was pinned to a Node that its job no longer has.`;
    return remove(kind, pod, {
      announce: [{ type: 'Warning', reason: 'UnschedulableOnAssignedNode', message }],
    });
  });
}
