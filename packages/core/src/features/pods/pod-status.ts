import type { Container, ContainerStatus, Pod } from '../../objects/built-in-kinds.js';
import { trueCondition } from '../../objects/conditions.js';

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

export function isPodReady({ status }: Pod): boolean {
  return trueCondition(status?.conditions, 'Ready') !== undefined;
}

const DEFAULT_GRACE_SECONDS = 30;

export function gracePeriodMs({ spec }: Pod): number {
  return (spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS) * 1000;
}

/** Whether an init container runs on beside the Pod's other containers. */
export function isNativeSidecar({ spec }: Pod, container: string): boolean {
  const isIt = ({ name, restartPolicy }: Container) =>
    name === container && restartPolicy === 'Always';
  return spec.initContainers?.some(isIt) ?? false;
}

/** The init container that a Pod is waiting for. A sidecar that has started does not count. */
export function awaitedInitContainer(pod: Pod): ContainerStatus | undefined {
  return pod.status?.initContainerStatuses?.findLast(
    ({ name, state, started }) => state?.running && !(started && isNativeSidecar(pod, name)),
  );
}

export function containerStatusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}
