// The names by which a runtime's parts get their roles.
import { TrainerLabel, type ReplicatedJob } from '@headway-k8s/api';

/** The trainer's container, and the replicated job of an MPI runtime's workers. */
export const NODE = 'node';
export const TRAINER = 'trainer';

/** By the field of `spec.initializer`: its ancestor label, and its container's name. */
export const INITIALIZERS = {
  dataset: 'dataset-initializer',
  model: 'model-initializer',
} as const;

export const ancestorOf = ({ template }: ReplicatedJob): string | undefined =>
  template.metadata?.labels?.[TrainerLabel.ancestor];

/** The container that a replicated job must have for its role, if it has a role. */
export function mainContainerOf(replicated: ReplicatedJob): string | undefined {
  const ancestor = ancestorOf(replicated);
  return ancestor === TRAINER
    ? NODE
    : Object.values(INITIALIZERS).find((name) => name === ancestor);
}
