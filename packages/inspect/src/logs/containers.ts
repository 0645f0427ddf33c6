// Which containers' logs are shown.
import { containerStatusesOf, type ContainerStatus, type Pod } from '@headway-k8s/core';
import { defaultContainer } from '../objects/pods.js';
import type { LogQuery } from './request.js';

export function containerNames({ spec }: Pod): string[] {
  return [...(spec.initContainers ?? []), ...spec.containers].map(({ name }) => name);
}

export function chosenContainers(pod: Pod, { container, allContainers }: LogQuery): string[] {
  const wanted = container ?? defaultContainer(pod);
  return containerNames(pod).filter((name) => allContainers === true || name === wanted);
}

export function statusOf(pod: Pod, container: string): ContainerStatus | undefined {
  return containerStatusesOf(pod).find(({ name }) => name === container);
}

/** The container's run that its log shows. While it waits to restart, that is its last run. */
export function loggedRun(pod: Pod, container: string) {
  const { state, lastState } = statusOf(pod, container) ?? {};
  return state?.running ?? state?.terminated ?? lastState?.terminated;
}

export function whyNoLog(pod: Pod, container: string): string {
  const initialising = pod.status?.initContainerStatuses?.find(({ state }) => !state?.terminated);
  const reason = statusOf(pod, container)?.state?.waiting?.reason;
  if (!pod.spec.nodeName) return 'it is on no Node';
  if (reason !== 'PodInitializing' || !initialising) return reason ?? 'it has not started';
  return `it waits for init container ${initialising.name}`;
}

/** As `kubectl logs --prefix` names it. */
export const labelOf = ({ metadata }: Pod, container: string) =>
  `pod/${metadata.name}/${container}`;
