// What a Pod says of its place in a queue.
import { PodAnnotation, QueueGate } from '@headway-k8s/api';
import type { KubeObject, Pod } from '@headway-k8s/core';

export function groupNameOf({ metadata: { annotations, labels } }: KubeObject): string | undefined {
  return [annotations?.[PodAnnotation.groupName], labels?.[PodAnnotation.groupName]].find(Boolean);
}

export const hasGate = ({ spec }: Pod, gate: string): boolean =>
  spec.schedulingGates?.some(({ name }) => name === gate) ?? false;

/** Whether a Pod still waits for quota: as a member of a gated job, or as an elastic job's growth. */
export const awaitsQuota = (pod: Pod): boolean =>
  hasGate(pod, QueueGate.admission) || hasGate(pod, QueueGate.elastic);

/** Whether a Pod waits for its queue, for quota or for its domain. */
export const hasQueueGate = (pod: Pod): boolean =>
  awaitsQuota(pod) || hasGate(pod, QueueGate.topology);
