import { sizeLimitErrors } from '@headway-k8s/api/internal';
import { errorIf, type FieldError } from '@headway-k8s/core';
import type { Spec } from './spec.js';

/** As many as Kubernetes supports in a whole cluster. */
const MOST_PODS = 150_000;

/** Unlike the other checks, these hold for a JobSet that has begun too. */
export function limitErrors({ replicatedJobs }: Spec): FieldError[] {
  const field = 'spec.replicatedJobs';
  const jobs = replicatedJobs.map(({ replicas, template }) => ({
    count: replicas,
    content: () => template,
  }));
  const errors = sizeLimitErrors(field, 'Jobs', jobs);
  if (errors.length > 0) return errors;

  const pods = replicatedJobs.reduce(
    (sum, { replicas, template: { spec } }) =>
      sum + Math.max(replicas, 0) * (spec.parallelism ?? 1),
    0,
  );
  return errorIf(pods > MOST_PODS, field, `has ${pods} Pods, and the limit is ${MOST_PODS}`);
}
