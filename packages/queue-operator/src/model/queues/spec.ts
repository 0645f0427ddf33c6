// The spec of a queue, and what it lists.
import type { ClusterQueue, ResourceFlavor } from '@headway-k8s/api';
import type { Admission } from '@headway-k8s/jobs';

export type ClusterQueueSpec = NonNullable<ClusterQueue['spec']>;
export type FlavorSpec = NonNullable<ResourceFlavor['spec']>;

/** The fields that ClusterQueues and Cohorts both have. */
export type QuotaSpec = Pick<ClusterQueueSpec, 'resourceGroups' | 'fairSharing'>;

/** Memoizes a function of a spec, which is safe because cached objects never change. */
export function oncePerSpec<Spec extends object, Result extends object>(
  derive: (spec?: Spec) => Result,
): (spec?: Spec) => Result {
  const known = new WeakMap<Spec, Result>();
  return (spec) => {
    const result = (spec && known.get(spec)) ?? derive(spec);
    if (spec) known.set(spec, result);
    return result;
  };
}

export function flavorNames({ resourceGroups = [] }: ClusterQueueSpec = {}): string[] {
  return [...new Set(resourceGroups.flatMap((group) => group.flavors.map(({ name }) => name)))];
}

export function checkNames(spec?: ClusterQueueSpec): string[] {
  return checksListed(spec).map(({ name }) => name);
}

type Strategy = NonNullable<ClusterQueueSpec['admissionChecksStrategy']>;

/** The list may be missing, as Kueue's v1beta1 CRD lets in a strategy without one. */
function checksListed({ admissionChecksStrategy }: ClusterQueueSpec = {}) {
  const { admissionChecks = [] }: Partial<Strategy> = admissionChecksStrategy ?? {};
  return admissionChecks;
}

/**
 * The AdmissionChecks that a Workload must pass, by name. Until it has an admission, those are the
 * ones that apply whichever flavors it gets.
 */
export function checksFor(spec: ClusterQueueSpec, admission?: Admission): string[] {
  const listed = spec.resourceGroups?.flatMap((group) => group.flavors.map(({ name }) => name));
  const assigned = admission?.podSetAssignments.flatMap((a) => Object.values(a.flavors ?? {}));
  const applies = (onFlavors: readonly string[]) =>
    onFlavors.length === 0 ||
    (assigned
      ? assigned.some((flavor) => onFlavors.includes(flavor))
      : (listed ?? []).every((flavor) => onFlavors.includes(flavor)));
  return checksListed(spec)
    .filter(({ onFlavors = [] }) => applies(onFlavors))
    .map(({ name }) => name)
    .sort();
}
