import {
  describeAmounts,
  LimitRange,
  matchesSelector,
  metadataOf,
  Namespace,
  ONE,
  filterAmounts,
  roundUp,
  RuntimeClass,
  sumAmounts,
  type Amounts,
  type Use,
  type View,
  type Wait,
} from '@headway-k8s/core';
import type { Admission } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isWait, type ActiveClusterQueue, type Flavor } from '../../model/queues/active-queue.js';
import { claimedDevices, DEVICE_USES, withMappedNames } from '../../model/requests/devices.js';
import {
  effectiveRequests,
  limitRules,
  transformResources,
  withRuntimeClass,
  type LimitRule,
} from '../../model/requests/pod-requests.js';
import type { PodShape } from '../../model/requests/pod-shape.js';
import type { PodSetShape, Shape } from '../../model/requests/shape.js';
import { whyIneligible, whyUnsuitedTo } from './eligibility.js';
import { type TopologyRequest } from '../../model/topology/request.js';
import { podUnitsOf, type Units } from '../topology/units.js';

/** What a pod set asks of one resource group, and the flavors whose Nodes its Pods could run on. */
export interface GroupRequest {
  readonly perPod: Amounts;
  readonly flavors: readonly Flavor[];
}

export interface PodSetRequest {
  readonly name: string;
  readonly count: number;
  /** Equal to `count` unless the pod set allows partial admission. */
  readonly minCount: number;
  readonly groups: readonly GroupRequest[];
  readonly affinity: PodShape['affinity'];
  /** Set if a flavor of the queue has a topology. */
  readonly placing?: {
    readonly pod: PodShape;
    /** What one Pod takes of its Node. */
    readonly requests: Units;
    readonly request: TopologyRequest | undefined;
    readonly fillsGaps: boolean;
    readonly avoided?: readonly string[];
  };
  /** For a slice: how many of its Pods run already, on the quota of the slice that it replaces. */
  readonly held?: {
    readonly count: number;
    readonly assignment?: Admission['podSetAssignments'][number];
  };
}

/** What a Workload asks of one ClusterQueue. It does not depend on usage. */
export type WorkloadRequest = readonly PodSetRequest[];

function times(amounts: Amounts, count: number): Amounts {
  return new Map([...amounts].map(([resource, each]) => [resource, each * BigInt(count)]));
}

/** What a pod set needs of free quota. */
export const amountsOf = ({ perPod }: GroupRequest, { count, held }: PodSetRequest) =>
  times(perPod, count - (held?.count ?? 0));

export function totalOf(podSet: PodSetRequest): Amounts {
  return sumAmounts(podSet.groups.map(({ perPod }) => times(perPod, podSet.count)));
}

export const isPlacedByTopology = (request: WorkloadRequest) =>
  request.some(({ placing }) => placing);

const NamespaceLabels = metadataOf(Namespace);

export const REQUEST_USES: readonly Use[] = [
  { kind: NamespaceLabels, watch: true },
  { kind: LimitRange, watch: true },
  { kind: RuntimeClass, watch: true },
  ...DEVICE_USES,
];

function whyNotSelected(
  { name, spec }: ActiveClusterQueue,
  namespace: string,
  view: View,
): Wait | undefined {
  const refuse = (message: string): Wait => ({
    reason: 'NamespaceNotSelected',
    message,
    blockers: [{ kind: 'ClusterQueue', name }],
  });
  const selector = spec.namespaceSelector;
  if (!selector) {
    return refuse(
      `ClusterQueue ${name} has no namespaceSelector, so it admits nothing; {} selects every namespace.`,
    );
  }
  if (Object.keys(selector).length === 0) return undefined;
  const found = view.get(NamespaceLabels, { name: namespace });
  return found && matchesSelector(selector, found.metadata.labels)
    ? undefined
    : refuse(`The namespaceSelector of ClusterQueue ${name} does not select ${namespace}.`);
}

/** A pod set's Pod as the API server will make it. */
interface MadePod {
  readonly pod: PodShape;
  /** What it takes of its Node. */
  readonly requests: Amounts;
  /** The same with its devices, under the names that quota has for them. */
  readonly charged: Amounts;
}

function madePodOf(
  { name, pod: template }: PodSetShape,
  { namespace, rules }: { readonly namespace: string; readonly rules: readonly LimitRule[] },
  settings: QueueSettings,
  view: View,
): MadePod | Wait {
  const { runtimeClassName } = template;
  const runtime = runtimeClassName && view.get(RuntimeClass, { name: runtimeClassName });
  if (runtime === undefined) {
    return {
      reason: 'RuntimeClassNotFound',
      message: `Pod set ${name} names RuntimeClass ${runtimeClassName}, which does not exist.`,
      blockers: [{ kind: 'RuntimeClass', name: runtimeClassName }],
    };
  }
  const invalid = (why: string): Wait => ({
    reason: 'InvalidRequests',
    message: `In pod set ${name}, ${why}.`,
  });
  const pod = runtime ? withRuntimeClass(template, runtime) : template;
  if (typeof pod === 'string') return invalid(pod);
  const { requests, violations } = effectiveRequests(pod, rules);
  if (violations.length > 0) return invalid(violations.join('; '));
  const devices = claimedDevices(namespace, pod.claimTemplates, settings, view);
  if (isWait(devices)) return devices;
  return {
    pod,
    requests,
    charged: sumAmounts([withMappedNames(requests, settings, view), devices]),
  };
}

function groupRequestsOf(
  podSet: PodSetShape,
  { pod, charged: requests }: MadePod,
  clusterQueue: ActiveClusterQueue,
  { resources, topology }: QueueSettings,
): GroupRequest[] | Wait {
  const counted = [...transformResources(requests, resources)];
  const charged = new Map(counted.map(([key, each]) => [key, roundUp(key, each)])).set('pods', ONE);
  const totals = times(charged, podSet.count);
  const blockers = [{ kind: 'ClusterQueue', name: clusterQueue.name }];
  const isCovered = (resource: string) =>
    clusterQueue.groups.some((g) => g.resources.has(resource));
  const uncovered = filterAmounts(
    totals,
    (r) => r !== 'pods' && totals.get(r) !== 0n && !isCovered(r),
  );
  if (uncovered.size > 0 && resources.quotaCheckStrategy !== 'IgnoreUndeclared') {
    const message = `Pod set ${podSet.name} needs ${describeAmounts(uncovered)}, which ClusterQueue ${clusterQueue.name} does not cover.`;
    return { reason: 'ResourceNotCovered', message, blockers };
  }

  const groups: GroupRequest[] = [];
  const drawnOn = clusterQueue.groups
    .filter((group) => [...charged.keys()].some((resource) => group.resources.has(resource)))
    .map((group) =>
      topology
        ? group
        : { ...group, flavors: group.flavors.map(({ name, spec }) => ({ name, spec })) },
    );
  // A leader needs no flavor with a topology of its own, as it is placed with its workers.
  const isLeader = podSet.topology?.group !== undefined && podSet.count === 1;
  for (const group of drawnOn) {
    const perPod = filterAmounts(charged, (resource) => group.resources.has(resource));
    const faults = group.flavors.map(
      (flavor) =>
        whyIneligible(pod, flavor.spec) ??
        whyUnsuitedTo(
          podSet.topology,
          flavor,
          group,
          isLeader && topology ? clusterQueue.groups : drawnOn,
        ),
    );
    const flavors = group.flavors.filter((_, index) => faults[index] === undefined);
    if (flavors.length === 0) {
      const why = group.flavors.map(({ name }, index) => `${name} ${faults[index] ?? ''}`);
      const message = `No flavor of ClusterQueue ${clusterQueue.name} suits pod set ${podSet.name}: ${why.join('; ')}.`;
      return { reason: 'NoMatchingFlavor', message, blockers };
    }
    groups.push({ perPod, flavors });
  }
  return groups;
}

/**
 * Returns a function from a shape in this namespace to its request, or to why the queue cannot take
 * it.
 */
export function requestsIn(
  namespace: string,
  clusterQueue: ActiveClusterQueue,
  view: View,
  settings: QueueSettings,
): (shape: Shape) => WorkloadRequest | Wait {
  const notSelected = whyNotSelected(clusterQueue, namespace, view);
  if (notSelected) return () => notSelected;
  const rules = limitRules(view.list(LimitRange, { namespace }));

  const hasTopology =
    !!settings.topology &&
    clusterQueue.groups.some(({ flavors }) => flavors.some(({ levels }) => levels));

  return (shape) => {
    const request: PodSetRequest[] = [];
    for (const podSet of shape) {
      const {
        name,
        count,
        minCount = count,
        pod: { affinity },
      } = podSet;
      // A pod set of no Pods needs no flavor, and nothing about its template can be in the way.
      const made = count > 0 ? madePodOf(podSet, { namespace, rules }, settings, view) : undefined;
      if (made && isWait(made)) return made;
      const groups = made ? groupRequestsOf(podSet, made, clusterQueue, settings) : [];
      if (isWait(groups)) return groups;
      const { topology } = podSet;
      const placing =
        made && hasTopology
          ? {
              pod: made.pod,
              requests: podUnitsOf(made.requests),
              request: topology,
              fillsGaps: settings.topology.fillsGaps && !topology?.level,
            }
          : undefined;
      request.push({ name, count, minCount: Math.min(minCount, count), groups, affinity, placing });
    }
    return request;
  };
}
