// Whether a queue admits anything. Its own condition, the scheduler and each waiting Workload all
// ask here, so they cannot disagree.
import { ClusterQueue, LocalQueue, ResourceFlavor } from '@headway-k8s/api';
import { parseQuantity, roundUp } from '@headway-k8s/api/internal';
import {
  describeFieldErrors,
  indexBy,
  isDeleting,
  type Use,
  type View,
  type Wait,
} from '@headway-k8s/core';
import { isObstacle } from '../scheduler/claim.js';
import type { ClusterQueueSpec, Flavor, Offer, ResourceGroup } from '../scheduler/offer.js';
import { clusterQueueErrors, flavorErrors, localQueueErrors } from './validation.js';

export const OFFER_USES: readonly Use[] = [
  { kind: ClusterQueue, watch: true },
  { kind: ResourceFlavor, watch: true },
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

/** What a ClusterQueue offers, or why it is inactive. */
export function offerOf(name: string, spec: ClusterQueueSpec, view: View): Offer | Wait {
  const inactive = (reason: string, why: string, flavor?: string): Wait => ({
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
    for (const { name: flavor, resources } of group.flavors) {
      const found = view.get(ResourceFlavor, { name: flavor });
      const uses = `uses ResourceFlavor ${flavor}, which`;
      if (!found) return inactive('FlavorNotFound', `${uses} does not exist`, flavor);
      const faults = describeFieldErrors(flavorErrors(found.spec));
      if (faults) return inactive('InvalidFlavor', `${uses} cannot be used: ${faults}`, flavor);
      const quotas = resources.map(
        ({ name, nominalQuota }) =>
          [name, roundUp(name, parseQuantity(nominalQuota) ?? 0n)] as const,
      );
      flavors.push({ name: flavor, nodes: found.spec ?? {}, quota: new Map(quotas) });
    }
    groups.push({ resources: new Set(group.coveredResources), flavors });
  }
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

/** The offer that a LocalQueue leads to, or why it is inactive. */
export function offerThrough(name: string, spec: LocalQueueSpec, view: View): Offer | Wait {
  const closed = whyClosed(name, spec);
  if (closed) return closed;
  const target = { kind: 'ClusterQueue', name: spec.clusterQueue ?? '' };
  const targetSpec = view.spec(ClusterQueue, target);
  if (!targetSpec) {
    const message = `LocalQueue ${name} leads to ClusterQueue ${target.name}, which does not exist.`;
    return { reason: 'ClusterQueueDoesNotExist', message, blockers: [target] };
  }
  const offer = offerOf(target.name, targetSpec, view);
  if (!isObstacle(offer)) return offer;
  return { ...offer, reason: 'ClusterQueueIsInactive', blockers: offer.blockers ?? [target] };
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
