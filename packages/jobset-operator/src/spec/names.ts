import type { ObjectName } from '@headway-k8s/core';
import type { DefaultedSpec } from './spec.js';

export function jobName(jobSet: ObjectName, replicatedJob: string, index: number): string {
  return `${jobSet.name}-${replicatedJob}-${index}`;
}

export function subdomainOf(jobSet: ObjectName, { network }: DefaultedSpec): string {
  return network.subdomain || jobSet.name;
}

export function coordinatorAddress(jobSet: ObjectName, spec: DefaultedSpec): string | undefined {
  if (!spec.coordinator) return undefined;
  const { replicatedJob, jobIndex = 0, podIndex = 0 } = spec.coordinator;
  return `${jobName(jobSet, replicatedJob, jobIndex)}-${podIndex}.${subdomainOf(jobSet, spec)}`;
}
