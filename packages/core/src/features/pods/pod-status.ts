import type { Container, ContainerStatus, Pod } from '../../objects/built-in-kinds.js';
import { trueCondition } from '../../objects/conditions.js';
import { memoized } from '../../objects/memoized.js';
import { isDeleting } from '../../objects/object.js';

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

export function containerStatusesOf({ status }: Pod): readonly ContainerStatus[] {
  const { initContainerStatuses: first, containerStatuses: rest = [] } = status ?? {};
  return first ? [...first, ...rest] : rest;
}

const runsWell = ({ state, ready, restartCount }: ContainerStatus) =>
  state?.running !== undefined && ready && restartCount === 0;

/**
 * Whether a Pod is ready, and none of its containers has failed or restarted. That is so of nearly
 * all of a large job's Pods, which a search for trouble can then skip.
 */
export const isPodSteady = memoized((pod: Pod): boolean => {
  const { phase, containerStatuses, initContainerStatuses = [] } = pod.status ?? {};
  const hasInitialised = (one: ContainerStatus) =>
    isNativeSidecar(pod, one.name)
      ? runsWell(one)
      : one.state?.terminated?.exitCode === 0 && one.restartCount === 0;
  return (
    phase === 'Running' &&
    !!pod.spec.nodeName &&
    !isDeleting(pod) &&
    isPodReady(pod) &&
    (containerStatuses?.every(runsWell) ?? false) &&
    initContainerStatuses.every(hasInitialised)
  );
});
