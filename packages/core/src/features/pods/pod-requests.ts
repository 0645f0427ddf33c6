// What a Pod requests, as the API server defaults it and the scheduler adds it up.
import {
  filterAmounts,
  firstAmounts,
  maxAmounts,
  readAmounts,
  sumAmounts,
  type Amounts,
} from '../../objects/amounts.js';
import type { Container, PodSpec } from '../../objects/built-in-kinds.js';
import { isJsonObject } from '../../objects/merge-patch.js';

export interface Resources {
  readonly requests: Amounts;
  readonly limits: Amounts;
}

/** The parts of a Pod's spec that its requests follow from. */
export interface PodResources {
  readonly containers: readonly Resources[];
  readonly initContainers: readonly (Resources & { readonly sidecar: boolean })[];
  readonly podLevel: Resources | undefined;
  readonly overhead: Amounts;
}

const resourcesOf = ({ resources }: Pick<Container, 'resources'>): Resources => ({
  requests: readAmounts(resources?.requests),
  limits: readAmounts(resources?.limits),
});

/** The API server copies a limit to a request that is missing, before it applies any LimitRange. */
export function withDefaultRequests<Pod extends PodResources>(pod: Pod): Pod {
  const filled = <Own extends Resources>(own: Own): Own => ({
    ...own,
    requests: firstAmounts([own.requests, own.limits]),
  });
  const containers = pod.containers.map(filled);
  const initContainers = pod.initContainers.map(filled);
  const { podLevel } = pod;
  if (!podLevel) return { ...pod, containers, initContainers };

  // A Pod-level limit becomes its request only if no container asks for that CPU or memory.
  const asked = firstAmounts([...containers, ...initContainers].map(({ requests }) => requests));
  const copied = filterAmounts(
    podLevel.limits,
    (name) => name.startsWith('hugepages-') || !asked.has(name),
  );
  const requests = firstAmounts([podLevel.requests, copied]);
  return { ...pod, containers, initContainers, podLevel: { ...podLevel, requests } };
}

const canBeSetForPod = (resource: string) => /^(cpu$|memory$|hugepages-)/.test(resource);

/** The most that a Pod needs at any one time, once its defaults are filled in. */
export function totalRequests({
  containers,
  initContainers,
  podLevel,
  overhead,
}: PodResources): Amounts {
  let sidecars: Amounts = new Map();
  const initSteps: Amounts[] = [];
  for (const { sidecar, requests } of initContainers) {
    if (sidecar) sidecars = sumAmounts([sidecars, requests]);
    else initSteps.push(sumAmounts([requests, sidecars]));
  }
  const running = sumAmounts([...containers.map(({ requests }) => requests), sidecars]);
  const peak = maxAmounts([running, ...initSteps]);
  const whole = podLevel
    ? firstAmounts([filterAmounts(podLevel.requests, canBeSetForPod), peak])
    : peak;
  return sumAmounts([whole, overhead]);
}

/** The API server stores a job's Pod templates unchecked, so any value may stand for a list. */
function containersIn(list: unknown): Container[] {
  return Array.isArray(list) ? (list as Container[]).filter((item) => isJsonObject(item)) : [];
}

/**
 * What the scheduler sets aside for a Pod: its containers, sidecars, init containers and overhead.
 */
export function podRequests(spec: PodSpec): Amounts {
  return totalRequests(
    withDefaultRequests({
      containers: containersIn(spec.containers).map(resourcesOf),
      initContainers: containersIn(spec.initContainers).map((container) => ({
        ...resourcesOf(container),
        sidecar: container.restartPolicy === 'Always',
      })),
      podLevel: spec.resources && resourcesOf(spec),
      overhead: readAmounts(spec.overhead),
    }),
  );
}
