// Whether a queue admits anything. Its own condition, the scheduler and each waiting Workload all
// ask here, so they cannot disagree.
import { AdmissionCheck, ClusterQueue, Cohort, LocalQueue, ResourceFlavor } from '@headway-k8s/api';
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
import { checksListed } from './checks.js';
import { whyUnusable } from './cohort-ancestry.js';
import type { ClusterQueueSpec, Flavor, Offer, ResourceGroup } from './spec.js';
import {
  admissionCheckErrors,
  clusterQueueErrors,
  flavorErrors,
  localQueueErrors,
} from './validation.js';

export const OFFER_USES: readonly Use[] = [
  { kind: ClusterQueue, watch: true },
  { kind: ResourceFlavor, watch: true },
  { kind: AdmissionCheck, watch: true },
  { kind: Cohort, watch: true },
];

// Reading the ClusterQueue itself would wake every waiting Workload whenever its counters move.
const terminating = indexBy(ClusterQueue, (queue) =>
  isDeleting(queue) ? [queue.metadata.name] : [],
);

function isStopped({ stopPolicy = 'None' }: Pick<ClusterQueueSpec, 'stopPolicy'>): boolean {
  return stopPolicy !== 'None';
}

export function flavorNames({ resourceGroups = [] }: ClusterQueueSpec = {}): string[] {
  return [...new Set(resourceGroups.flatMap((group) => group.flavors.map(({ name }) => name)))];
}

export function checkNames(spec?: ClusterQueueSpec): string[] {
  return checksListed(spec).map(({ name }) => name);
}

/** Why a queue's checks cannot all be answered. The message is a clause. */
function whyUnchecked(spec: ClusterQueueSpec, view: View): Wait | undefined {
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

/** What a ClusterQueue offers, or why it is inactive. */
export function offerOf(name: string, spec: ClusterQueueSpec, view: View): Offer | Wait {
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
      flavors.push({ name: flavor, nodes: found.spec ?? {} });
    }
    groups.push({ resources: new Set(group.coveredResources), flavors });
  }
  const unchecked = whyUnchecked(spec, view);
  if (unchecked) return { ...unchecked, message: `ClusterQueue ${name} ${unchecked.message}.` };
  const fault = spec.cohortName && whyUnusable(spec.cohortName, view);
  if (fault)
    return { ...fault, message: `ClusterQueue ${name} admits nothing, as ${fault.message}.` };
  return { name, spec, groups };
}

type LocalQueueSpec = NonNullable<LocalQueue['spec']>;

/** Why a LocalQueue lets nothing through, whatever the state of its ClusterQueue. */
export function whyClosed(name: string, spec: LocalQueueSpec = {}): Wait | undefined {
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

/** The offer that a LocalQueue leads to, or why it is inactive. */
export function offerThrough(name: string, spec: LocalQueueSpec, view: View): Offer | Wait {
  const closed = whyClosed(name, spec);
  if (closed) return closed;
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
  const offer = offerOf(target.name, targetSpec, view);
  if (!isObstacle(offer)) return offer;
  const isMissing = offer.reason === 'FlavorNotFound' || offer.reason === 'AdmissionCheckNotFound';
  const [blocker = target] = offer.blockers ?? [];
  return {
    ...offer,
    reason: 'ClusterQueueIsInactive',
    blockers: offer.blockers ?? [target],
    ...(isMissing && { advice: createIt(blocker) }),
  };
}

/** The offer behind a queue name, or what is in the way. */
export function routeOf(namespace: string, name: string | undefined, view: View): Offer | Wait {
  if (!name) return { reason: 'NoQueueName', message: 'It has no spec.queueName.' };
  const blockers = [{ kind: 'LocalQueue', namespace, name }];
  const spec = view.spec(LocalQueue, { namespace, name });
  if (!spec) {
    const message = `LocalQueue ${name} does not exist in namespace ${namespace}.`;
    return { reason: 'LocalQueueDoesNotExist', message, blockers };
  }
  const closed = whyClosed(name, spec);
  if (closed) return { ...closed, reason: 'LocalQueueIsInactive', blockers };
  return offerThrough(name, spec, view);
}

export const isObstacle = (value: object): value is Wait => 'reason' in value;
