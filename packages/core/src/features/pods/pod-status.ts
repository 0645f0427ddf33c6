import type { ContainerStatus, Pod } from '../../objects/built-in-kinds.js';
import { trueCondition } from '../../objects/conditions.js';

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

export function isPodReady({ status }: Pod): boolean {
  return trueCondition(status?.conditions, 'Ready') !== undefined;
}

/** The init container that a Pod is waiting for. A sidecar that has started does not count. */
export function awaitedInitContainer({ spec, status }: Pod): ContainerStatus | undefined {
  const isSidecar = (name: string) =>
    spec.initContainers?.some((one) => one.name === name && one.restartPolicy === 'Always');
  return status?.initContainerStatuses?.findLast(
    ({ name, state, started }) => state?.running && !(started && isSidecar(name)),
  );
}

export function containerStatusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}
