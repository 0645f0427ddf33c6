import { controllerOf, hasEnded, isDeleting, type Pod } from '@headway-k8s/core';

export function podsByJob(pods: readonly Pod[]): Map<string | undefined, Pod[]> {
  const groups = new Map<string | undefined, Pod[]>();
  for (const pod of pods) {
    const owner = controllerOf(pod)?.uid;
    const group = groups.get(owner) ?? [];
    groups.set(owner, group);
    group.push(pod);
  }
  return groups;
}

export const isActive = (pod: Pod) => !isDeleting(pod) && !hasEnded(pod);
