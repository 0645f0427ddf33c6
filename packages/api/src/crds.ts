import { draftOf, type CustomResourceDefinition, type Manifest } from '@headway-k8s/core';
import { jobSetResources } from './jobset/resources.js';
import { queueResources } from './queue/resources.js';
import { withV1beta1 } from './queue/v1beta1.js';
import { rayResources } from './ray/resources.js';
import { crdOf } from './schema/resource.js';
import { TRAINING_KINDS } from './training/kinds.js';

const RESOURCES = {
  jobset: jobSetResources,
  queue: queueResources.map(withV1beta1),
  ray: rayResources,
  training: TRAINING_KINDS,
};

export type OperatorName = keyof typeof RESOURCES;

/** The CRDs of the kinds that these operators serve; by default, of all. */
export function crds(
  operators = Object.keys(RESOURCES) as readonly OperatorName[],
): Manifest<CustomResourceDefinition>[] {
  return operators.flatMap((name) =>
    RESOURCES[name].map(
      (resource) => draftOf<unknown>(crdOf(resource)) as Manifest<CustomResourceDefinition>,
    ),
  );
}
