import type { Admission } from '@headway-k8s/jobs';
import type { ClusterQueueSpec } from './spec.js';

type Strategy = NonNullable<ClusterQueueSpec['admissionChecksStrategy']>;

/** Kueue's v1beta1 CRD lets in a strategy with no list. */
export function checksListed({ admissionChecksStrategy }: ClusterQueueSpec = {}) {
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
