import type { FieldError } from '@headway-k8s/core';
import type { Spec } from './spec.js';

export function unknownTargets(
  path: string,
  { targetReplicatedJobs = [] }: { readonly targetReplicatedJobs?: readonly string[] },
  { replicatedJobs }: Spec,
): FieldError[] {
  return targetReplicatedJobs.flatMap((target, index) => {
    if (replicatedJobs.some(({ name }) => name === target)) return [];
    const field = `${path}.targetReplicatedJobs[${index}]`;
    return [{ field, message: `"${target}" is not a replicated job` }];
  });
}
