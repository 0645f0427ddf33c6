// What Pods and topology assignments take of each Node, totalled as they change.
import { isDeepStrictEqual } from 'node:util';
import { QueueAnnotation, QueueLabel, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  filterAmounts,
  hasEnded,
  maxAmounts,
  Pod,
  podRequests,
  readAmounts,
} from '@headway-k8s/core';
import type { Index, Kind, Use } from '@headway-k8s/core';
import { heldAdmission, type Admission } from '@headway-k8s/jobs';
import {
  hostOf,
  isByHost,
  topologyAssignmentOf,
  type TopologyAssignment,
} from '../../model/topology/assignment.js';
import { addUnits, podUnitsOf, type Units } from './units.js';

/** Every Pod of the cluster, with only what it takes of its Node. */
export const AnyPod: Kind<Pod> = { ...Pod, subset: 'any' };

export const ANY_POD_USE: Use = {
  kind: AnyPod,
  watch: true,
  allNamespaces: true,
  onDemand: true,
  project: [
    `metadata.annotations[${QueueAnnotation.workload}]`,
    'spec.nodeName',
    'spec.containers.resources',
    'spec.initContainers.resources',
    'spec.initContainers.restartPolicy',
    'spec.overhead',
    'spec.resources',
    'status.phase',
  ],
};

/** A pod set, by a name that its Pods and all the slices of its Workload share. Or one of these two. */
export type Holder = string;
const OTHER_PODS: Holder = 'other';
/** DaemonSet and static Pods, which never make way. */
export const NODE_PODS: Holder = 'node';

function holderOf(pod: Pod): Holder {
  const { namespace, labels, annotations } = pod.metadata;
  const workload = annotations?.[QueueAnnotation.workload];
  if (workload) return [namespace, workload, labels?.[QueueLabel.podSet]].join('/');
  return ['DaemonSet', 'Node'].includes(controllerOf(pod)?.kind ?? '') ? NODE_PODS : OTHER_PODS;
}

/** `changed` has the keys that `NodeTable` has yet to take in, and which it then clears. */
export interface ByNode<Value> {
  readonly byNode: Map<string, Value>;
  readonly changed: Set<string>;
}

export type PodUsage = ByNode<Map<Holder, Map<string, number>>>;

function countPod({ byNode, changed }: PodUsage, pod: Pod, sign: 1 | -1): void {
  const { nodeName = '' } = pod.spec;
  const holder = holderOf(pod);
  const holders = byNode.get(nodeName) ?? new Map<Holder, Map<string, number>>();
  const totals = addUnits(
    holders.get(holder) ?? new Map<string, number>(),
    podUnitsOf(podRequests(pod.spec)),
    sign,
  );
  if (totals.has('pods')) holders.set(holder, totals);
  else holders.delete(holder);
  if (holders.size > 0) byNode.set(nodeName, holders);
  else byNode.delete(nodeName);
  changed.add(nodeName);
}

/** By the name of each Node. */
export const podUsage: Index<Pod, PodUsage> = {
  kind: AnyPod,
  keys: (pod) => (pod.spec.nodeName && !hasEnded(pod) ? [''] : []),
  empty: () => ({ byNode: new Map(), changed: new Set() }),
  add: (usage, pod) => countPod(usage, pod, 1),
  remove: (usage, pod) => countPod(usage, pod, -1),
  equals: isDeepStrictEqual,
};

/** The Pods of one pod set, and where they are to run. */
export interface PlacedPods extends TopologyAssignment {
  readonly podSet: string;
  readonly holder: Holder;
  /** Those of one Pod. */
  readonly requests: Units;
}

/** What a LimitRange or a RuntimeClass can add to a template. */
const DEFAULTED = ['cpu', 'memory', 'ephemeral-storage'];

export function requestsOf(
  { spec }: Workload,
  assignment: Admission['podSetAssignments'][number],
): Units {
  const podSet = spec?.podSets?.find(({ name }) => name === assignment.name);
  const count = BigInt(Math.max(1, assignment.count ?? podSet?.count ?? 1));
  const charged = filterAmounts(readAmounts(assignment.resourceUsage), (name) =>
    DEFAULTED.includes(name),
  );
  const each = new Map([...charged].map(([resource, all]) => [resource, all / count]));
  return podUnitsOf(maxAmounts([podRequests(podSet?.template.spec ?? { containers: [] }), each]));
}

export function placedBy(workload: Workload, admission: Admission | undefined): PlacedPods[] {
  const { namespace, name, annotations } = workload.metadata;
  return (admission?.podSetAssignments ?? []).flatMap((assignment) => {
    const placed = topologyAssignmentOf(assignment);
    if (!placed) return [];
    const podSet = assignment.name;
    const holder = [namespace, annotations?.[QueueAnnotation.sliceName] ?? name, podSet].join('/');
    return [{ ...placed, podSet, holder, requests: requestsOf(workload, assignment) }];
  });
}

const held = new WeakMap<Workload, readonly PlacedPods[]>();
const NOWHERE: readonly PlacedPods[] = [];

/** The room that a Workload holds. Its parts are the same objects on every call. */
export function roomHeldBy(workload: Workload): readonly PlacedPods[] {
  const admission = heldAdmission(workload);
  if (!admission?.podSetAssignments.some((one) => one.topologyAssignment)) return NOWHERE;
  const placed = held.get(workload) ?? placedBy(workload, admission);
  held.set(workload, placed);
  return placed;
}

export interface AssignedUsage extends ByNode<
  Map<PlacedPods, { workload: Workload; count: number }>
> {
  /** The pod sets whose domains are wider than a Node. */
  readonly wide: Set<PlacedPods>;
}

function countWorkload(
  { byNode, changed, wide }: AssignedUsage,
  workload: Workload,
  isAdded: boolean,
) {
  for (const placed of roomHeldBy(workload)) {
    if (!isByHost(placed)) wide[isAdded ? 'add' : 'delete'](placed);
    for (const domain of isByHost(placed) ? placed.domains : []) {
      const host = hostOf(domain);
      const onHost =
        byNode.get(host) ?? new Map<PlacedPods, { workload: Workload; count: number }>();
      if (isAdded)
        onHost.set(placed, { workload, count: domain.count + (onHost.get(placed)?.count ?? 0) });
      else onHost.delete(placed);
      if (onHost.size > 0) byNode.set(host, onHost);
      else byNode.delete(host);
      changed.add(host);
    }
  }
}

/** By the hostname label of each Node, which need not be its name. */
export const assignedUsage: Index<Workload, AssignedUsage> = {
  kind: Workload,
  keys: (workload) => (roomHeldBy(workload).length > 0 ? [''] : []),
  empty: () => ({ byNode: new Map(), changed: new Set(), wide: new Set() }),
  add: (usage, workload) => countWorkload(usage, workload, true),
  remove: (usage, workload) => countWorkload(usage, workload, false),
};
