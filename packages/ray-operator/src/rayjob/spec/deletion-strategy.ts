// A RayJob's deletion policies, and their validation.
import type { RayJobSpec } from '@headway-k8s/api';
import { errorIf, type FieldError } from '@headway-k8s/core';
import type { JobSettings } from '../../settings/job.js';

export type DeletionRule = NonNullable<
  NonNullable<RayJobSpec['deletionStrategy']>['deletionRules']
>[number];

/** In order of scope: each policy deletes all that the one before it does. */
export const DELETION_POLICIES = [
  'DeleteNone',
  'DeleteWorkers',
  'DeleteCluster',
  'DeleteSelf',
] as const;

const conditionOf = ({ condition }: DeletionRule) =>
  condition.jobStatus ?? condition.jobDeploymentStatus;
const ttlOf = ({ condition }: DeletionRule) => condition.ttlSeconds ?? 0;
const scopeOf = ({ policy }: DeletionRule) => DELETION_POLICIES.indexOf(policy);

function orderErrors(
  rule: DeletionRule,
  index: number,
  rules: readonly DeletionRule[],
): FieldError[] {
  const field = `deletionStrategy.deletionRules[${index}]`;
  const isPeer = (other: DeletionRule) => conditionOf(other) === conditionOf(rule);
  const later = rules.find(
    (other) =>
      isPeer(other) &&
      scopeOf(other) > 0 &&
      scopeOf(other) < scopeOf(rule) &&
      ttlOf(other) > ttlOf(rule),
  );
  const isRepeat = rules
    .slice(0, index)
    .some((other) => isPeer(other) && other.policy === rule.policy);
  return [
    ...errorIf(isRepeat, field, `repeats ${rule.policy} for the same condition`),
    ...errorIf(
      later,
      `${field}.condition.ttlSeconds`,
      `cannot be below that of ${later?.policy ?? ''}`,
    ),
  ];
}

export function deletionErrors(
  spec: RayJobSpec,
  isOnSelectedCluster: boolean,
  settings: JobSettings,
): FieldError[] {
  const { deletionStrategy, shutdownAfterJobFinishes: shutsDown, rayClusterSpec } = spec;
  const { ttlSecondsAfterFinished: ttl = 0 } = spec;
  const ttlErrors = [
    ...errorIf(ttl < 0, 'ttlSecondsAfterFinished', 'cannot be negative'),
    ...errorIf(ttl > 0 && !shutsDown, 'ttlSecondsAfterFinished', 'needs shutdownAfterJobFinishes'),
  ];
  if (!deletionStrategy) return ttlErrors;
  if (!settings.cluster.gates.RayJobDeletionPolicy)
    return [{ field: 'deletionStrategy', message: 'needs the feature gate RayJobDeletionPolicy' }];

  const { deletionRules, onSuccess, onFailure } = deletionStrategy;
  const named = deletionRules
    ? deletionRules.map(({ policy }, index) => [`deletionRules[${index}]`, policy] as const)
    : ([
        ['onSuccess', onSuccess?.policy],
        ['onFailure', onFailure?.policy],
      ] as const);
  const faultOf = (policy: DeletionRule['policy'] | undefined) => {
    if (!policy) return 'is required';
    if (policy === 'DeleteSelf') return undefined;
    if (policy === 'DeleteNone')
      return shutsDown && !deletionRules
        ? `cannot be ${policy} with shutdownAfterJobFinishes`
        : undefined;
    if (isOnSelectedCluster) return `cannot be ${policy} with clusterSelector`;
    const wouldReturn = policy === 'DeleteWorkers' && rayClusterSpec?.enableInTreeAutoscaling;
    return wouldReturn ? `cannot be ${policy} with autoscaling` : undefined;
  };
  return [
    ...ttlErrors,
    ...errorIf(
      deletionRules && shutsDown,
      'deletionStrategy.deletionRules',
      'cannot be used with shutdownAfterJobFinishes',
    ),
    ...named.flatMap(([place, policy]) => {
      const message = faultOf(policy);
      return message ? [{ field: `deletionStrategy.${place}.policy`, message }] : [];
    }),
    ...(deletionRules ?? []).flatMap(orderErrors),
  ];
}
