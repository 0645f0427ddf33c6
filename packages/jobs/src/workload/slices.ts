// An elastic job grows by a new Workload, called a slice, which takes the place of the last.
import { QueueAnnotation, type Workload } from '@headway-k8s/api';
import type { KubeObject } from '@headway-k8s/core';
import { heldAdmission, podsNeeded, type Admission, type PodSet } from './state.js';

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

/** How many Pods an assignment was granted, and how many of those it still holds quota for. */
export function podsReserved(
  workload: Workload,
  assignment: Admission['podSetAssignments'][number],
): { readonly granted: number; readonly needed: number } {
  const podSet = workload.spec?.podSets?.find(({ name }) => name === assignment.name);
  const granted = assignment.count ?? podSet?.count ?? 0;
  // A count that was lowered in the spec frees nothing, as its Pods may still run. An elastic
  // job's is lowered only once they have stopped.
  const isReclaimed =
    podSet && (isMarkedElastic(workload) || podsNeeded(workload, podSet) < podSet.count);
  return {
    granted,
    needed: isReclaimed ? Math.min(granted, podsNeeded(workload, podSet)) : granted,
  };
}
