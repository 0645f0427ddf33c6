import { blocker, matchesSelector, Service, waiting } from '@headway-k8s/core';
import type { Outcome, Pod, Use } from '@headway-k8s/core';
import { isPodActive } from '../batch/missing-pods.js';

/** What is cached of Services, which is enough to tell whether they give Pods their names. */
export const SERVICE_SELECTORS = {
  kind: Service,
  project: ['spec.selector', 'spec.clusterIP'],
} as const satisfies Use;

/** The wait of a job whose Service leaves out a Pod, so that the Pod's peers cannot resolve its name. */
export function unselectedPod(service: Service | undefined, pod: Pod): Outcome | undefined {
  if (!service || !isPodActive(pod)) return undefined;
  const matchLabels = service.spec?.selector ?? {};
  const isSelected =
    Object.keys(matchLabels).length > 0 && matchesSelector({ matchLabels }, pod.metadata.labels);
  if (isSelected) return undefined;
  const message = `Service ${service.metadata.name} does not select Pod ${pod.metadata.name}, so that Pod's name does not resolve.`;
  return waiting('PodNotSelected', message, { blockers: [blocker(service)] });
}
