// An elastic job grows by a new Workload, called a slice, which takes the place of the last.
import { QueueAnnotation, type Workload } from '@headway-k8s/api';
import type { KubeObject } from '@headway-k8s/core';
import { heldAdmission, podsNeeded, type PodSet } from './state.js';

/** Whether a job or a Workload is annotated as elastic. */
export function isMarkedElastic({ metadata }: Pick<KubeObject, 'metadata'>): boolean {
  return metadata.annotations?.[QueueAnnotation.elastic] === 'true';
}

/** The name of the slice whose place this one is to take. */
export function replacedNameOf({ metadata }: Workload): string | undefined {
  const [namespace, name] =
    metadata.annotations?.[QueueAnnotation.replacementFor]?.split('/') ?? [];
  return namespace === metadata.namespace ? name : undefined;
}

/** How many Pods of a pod set a Workload holds quota for. */
export function podsGranted(workload: Workload, podSet: PodSet): number {
  const admission = heldAdmission(workload);
  const assignment = admission?.podSetAssignments.find(({ name }) => name === podSet.name);
  return admission ? Math.min(podsNeeded(workload, podSet), assignment?.count ?? Infinity) : 0;
}
