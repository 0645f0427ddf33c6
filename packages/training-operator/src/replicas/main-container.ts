import { TrainingLabel } from '@headway-k8s/api';
import type { Pod } from '@headway-k8s/core';
import type { ReplicaGroup } from '../spec/job.js';
import { readJob } from '../spec/read.js';
import type { TrainingJobContext } from './context.js';

/** Gives the name of each Pod's main container. The job's spec is read once at most. */
export function mainContainerNames({
  framework,
  object,
}: TrainingJobContext): (pod: Pod) => string | undefined {
  let groups: readonly ReplicaGroup[] | undefined;
  return ({ metadata, spec }) => {
    if (framework.container) return framework.container;
    groups ??= readJob(framework, object).job?.groups ?? [];
    const label = metadata.labels?.[TrainingLabel.type];
    const { main } = groups.find(({ type }) => type.toLowerCase() === label) ?? {};
    return (spec.containers.find(({ name }) => name === main?.name) ?? spec.containers[0])?.name;
  };
}
