// This folder reads and validates the queue objects. This file says whether a queue is active, in
// one place for its `Active` condition, the scheduler and each waiting Workload, so they cannot
// disagree.
import {
  AdmissionCheck,
  ClusterQueue,
  Cohort,
  LocalQueue,
  ResourceFlavor,
  PROVISIONING_CONTROLLER,
  Topology,
} from '@headway-k8s/api';
import {
  describeFieldErrors,
  findCondition,
  indexBy,
  isDeleting,
  type Blocker,
  type Use,
  type View,
  type Wait,
  type WaitReason,
} from '@headway-k8s/core';
import { whyCohortUnusable } from './cohort-ancestry.js';
import { checkNames, type ClusterQueueSpec, type FlavorSpec, checksFor } from './spec.js';
import {
  admissionCheckErrors,
  clusterQueueErrors,
  flavorErrors,
  localQueueErrors,
  topologyErrors,
} from './validation.js';

export interface Flavor {
  readonly name: string;
  readonly spec: FlavorSpec;
  /** The labels of its Topology's levels, if it has one. */
  readonly levels?: readonly string[];
  /** Set if it has a Topology, and a check has the cluster autoscaler add its Nodes. */
  readonly isProvisioned?: boolean;
}

interface ResourceGroup {
  readonly resources: ReadonlySet<string>;
  /** The flavors, in the order in which they are tried. */
  readonly flavors: readonly Flavor[];
}

/** A ClusterQueue that can admit Workloads, with its ResourceFlavors looked up. */
export interface ActiveClusterQueue {
  readonly name: string;
  readonly spec: ClusterQueueSpec;
  readonly groups: readonly ResourceGroup[];
}

export const ACTIVE_QUEUE_USES: readonly Use[] = [
  { kind: ClusterQueue, watch: true },
  { kind: ResourceFlavor, watch: true },
  { kind: AdmissionCheck, watch: true },
  { kind: Cohort, watch: true },
  { kind: Topology, watch: true },
];

// An index of the queues being deleted. Reading the ClusterQueue itself would wake every waiting
// Workload whenever its counters move.
const terminating = indexBy(ClusterQueue, (queue) =>
  isDeleting(queue) ? [queue.metadata.name] : [],
);

function isStopped({ stopPolicy = 'None' }: Pick<ClusterQueueSpec, 'stopPolicy'>): boolean {
  return stopPolicy !== 'None';
}

/**
 * Why a queue's AdmissionChecks cannot all be used. The message is a clause, for the caller's
 * sentence.
 */
function whyChecksInactive(spec: ClusterQueueSpec, view: View): Wait | undefined {
  const fault = (reason: WaitReason, name: string, why: string): Wait => ({
    reason,
    message: `uses AdmissionCheck ${name}, which ${why}`,
    blockers: [{ kind: 'AdmissionCheck', name }],
  });
  let first: Wait | undefined;
  for (const name of checkNames(spec)) {
    const check = view.get(AdmissionCheck, { name });
    if (!check) return fault('AdmissionCheckNotFound', name, 'does not exist');
    const faults = describeFieldErrors(admissionCheckErrors(check.spec));
    if (faults) first ??= fault('InvalidAdmissionCheck', name, `cannot be used: ${faults}`);
    const active = findCondition(check.status?.conditions, 'Active');
    if (active?.status === 'True') continue;
    const said = active?.message ? `: ${active.message}` : '';
    const why = `its controller ${check.spec?.controllerName ?? ''} has not marked Active${said}`;
    first ??= fault('AdmissionCheckInactive', name, why);
  }
  return first;
}

/** The labels of a Topology's levels. Undefined if it is missing or invalid. */
export function levelsOf(name: string, view: View): string[] | undefined {
  const topology = view.notInstalled(Topology) ? undefined : view.get(Topology, { name });
  if (!topology || topologyErrors(topology).length > 0) return undefined;
  return topology.spec.levels.map(({ nodeLabel }) => nodeLabel);
}

function isProvisionedIn(spec: ClusterQueueSpec, flavor: string, view: View): boolean {
  const admission = {
    clusterQueue: '',
    podSetAssignments: [{ name: '', flavors: { '': flavor } }],
  };
  return checksFor(spec, admission).some(
    (name) => view.spec(AdmissionCheck, { name })?.controllerName === PROVISIONING_CONTROLLER,
  );
}

/** A ClusterQueue with its flavors, or why it is inactive. */
export function activeClusterQueue(
  name: string,
  spec: ClusterQueueSpec,
  view: View,
): ActiveClusterQueue | Wait {
  const inactive = (reason: WaitReason, why: string, flavor?: string): Wait => ({
    reason,
    message: `ClusterQueue ${name} ${why}.`,
    blockers: flavor ? [{ kind: 'ResourceFlavor', name: flavor }] : undefined,
  });
  if (view.bucket(terminating, name).size > 0) return inactive('Terminating', 'is being deleted');
  if (isStopped(spec)) return inactive('Stopped', 'is stopped by its stopPolicy');
  const errors = clusterQueueErrors(spec);
  if (errors.length > 0) {
    return inactive('InvalidSpec', `cannot be used: ${describeFieldErrors(errors)}`);
  }

  const groups: ResourceGroup[] = [];
  for (const group of spec.resourceGroups ?? []) {
    const flavors: Flavor[] = [];
    for (const { name: flavor } of group.flavors) {
      const found = view.get(ResourceFlavor, { name: flavor });
      const uses = `uses ResourceFlavor ${flavor}, which`;
      if (!found) return inactive('FlavorNotFound', `${uses} does not exist`, flavor);
      const faults = describeFieldErrors(flavorErrors(found.spec));
      if (faults) return inactive('InvalidFlavor', `${uses} cannot be used: ${faults}`, flavor);
      const { topologyName } = found.spec ?? {};
      const levels = topologyName ? levelsOf(topologyName, view) : undefined;
      if (topologyName && !levels) {
        const why = `${uses} names Topology ${topologyName}, which is missing or invalid`;
        return {
          ...inactive('TopologyNotFound', why),
          blockers: [{ kind: Topology.kind, name: topologyName }],
        };
      }
      const isProvisioned = levels && isProvisionedIn(spec, flavor, view);
      flavors.push({ name: flavor, spec: found.spec ?? {}, levels, isProvisioned });
    }
    groups.push({ resources: new Set(group.coveredResources), flavors });
  }
  const checkFault = whyChecksInactive(spec, view);
  if (checkFault) return { ...checkFault, message: `ClusterQueue ${name} ${checkFault.message}.` };
  const fault = spec.cohortName && whyCohortUnusable(spec.cohortName, view);
  if (fault)
    return { ...fault, message: `ClusterQueue ${name} admits nothing, as ${fault.message}.` };
  return { name, spec, groups };
}

type LocalQueueSpec = NonNullable<LocalQueue['spec']>;

/** Why a LocalQueue is inactive, whatever the state of its ClusterQueue. */
export function whyLocalQueueInactive(name: string, spec: LocalQueueSpec = {}): Wait | undefined {
  if (isStopped(spec)) {
    return { reason: 'Stopped', message: `LocalQueue ${name} is stopped by its stopPolicy.` };
  }
  const faults = describeFieldErrors(localQueueErrors(spec));
  if (!faults) return undefined;
  return { reason: 'InvalidSpec', message: `LocalQueue ${name} cannot be used: ${faults}.` };
}

const createIt = ({ kind, name }: Blocker) => ({
  advice: `Have ${kind} ${name} created, or name one that exists.`,
});

/** The active ClusterQueue that a LocalQueue leads to, or why there is none. */
export function resolveLocalQueue(
  name: string,
  spec: LocalQueueSpec,
  view: View,
): ActiveClusterQueue | Wait {
  const stopped = whyLocalQueueInactive(name, spec);
  if (stopped) return stopped;
  const target = { kind: 'ClusterQueue', name: spec.clusterQueue ?? '' };
  const targetSpec = view.spec(ClusterQueue, target);
  if (!targetSpec) {
    const message = `LocalQueue ${name} leads to ClusterQueue ${target.name}, which does not exist.`;
    return {
      reason: 'ClusterQueueDoesNotExist',
      message,
      blockers: [target],
      advice: createIt(target),
    };
  }
  const clusterQueue = activeClusterQueue(target.name, targetSpec, view);
  if (!isWait(clusterQueue)) return clusterQueue;
  const isMissing =
    clusterQueue.reason === 'FlavorNotFound' || clusterQueue.reason === 'AdmissionCheckNotFound';
  const [blocker = target] = clusterQueue.blockers ?? [];
  return {
    ...clusterQueue,
    reason: 'ClusterQueueIsInactive',
    blockers: clusterQueue.blockers ?? [target],
    ...(isMissing && { advice: createIt(blocker) }),
  };
}

/** The active ClusterQueue that a Workload's `queueName` leads to, or why there is none. */
export function resolveQueueName(
  namespace: string,
  name: string | undefined,
  view: View,
): ActiveClusterQueue | Wait {
  if (!name) return { reason: 'NoQueueName', message: 'It has no spec.queueName.' };
  const blockers = [{ kind: 'LocalQueue', namespace, name }];
  const spec = view.spec(LocalQueue, { namespace, name });
  if (!spec) {
    const message = `LocalQueue ${name} does not exist in namespace ${namespace}.`;
    return { reason: 'LocalQueueDoesNotExist', message, blockers };
  }
  const stopped = whyLocalQueueInactive(name, spec);
  if (stopped) return { ...stopped, reason: 'LocalQueueIsInactive', blockers };
  return resolveLocalQueue(name, spec, view);
}

/** Tells a wait from the result that a function returns when nothing is in the way. */
export const isWait = (value: object): value is Wait => 'reason' in value;
