// This folder compares what runs with what was granted. This file compares the size of one Pod.
import {
  formatQuantity,
  maxAmounts,
  ONE,
  podRequests,
  readAmounts,
  resourcesAbove,
  sumAmounts,
  filterAmounts,
  type Amounts,
  type Container,
  type PodSpec,
} from '@headway-k8s/core';
import { isContainer, REDIS_CLEANUP_REQUESTS, templateAt } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import type { GenericJob } from '../scope.js';

/**
 * What a Pod may request beyond its template where an edit could have put it there as well as a
 * webhook or a LimitRange. It covers the usual sidecars of service meshes, secrets and storage.
 */
const ROOM_FOR_SIDECARS = readAmounts({ cpu: '500m', memory: '1Gi', 'ephemeral-storage': '10Gi' });

/** Whether a resource takes quota. */
export type IsCharged = (resource: string) => boolean;

export interface PodSize {
  readonly total: Amounts;
  readonly byContainer: ReadonlyMap<string, Amounts>;
}

/** Each claim counts as a resource, so that a Pod cannot add one to those that were charged. */
function claimsIn({ resourceClaims = [] }: PodSpec): Amounts[] {
  return [resourceClaims]
    .flat()
    .filter(isContainer)
    .map(
      ({ resourceClaimTemplateName, resourceClaimName }) =>
        new Map([[`claim of ${String(resourceClaimTemplateName ?? resourceClaimName)}`, ONE]]),
    );
}

const sizes = new WeakMap<object, PodSize>();

/** A template is stored unchecked, so its spec may be any JSON. */
export function sizeOf(spec: PodSpec | undefined): PodSize {
  if (!isContainer(spec)) return { total: new Map(), byContainer: new Map() };
  const known = sizes.get(spec);
  if (known) return known;
  const containers = [spec.containers, spec.initContainers]
    .flat()
    .filter(isContainer) as Container[];
  const size = {
    total: sumAmounts([podRequests(spec), ...claimsIn(spec)]),
    byContainer: new Map(containers.map((one) => [one.name, podRequests({ containers: [one] })])),
  };
  sizes.set(spec, size);
  return size;
}

/** An excluded resource still counts if it multiplies the charge of another. */
export function notExcluded({ resources }: QueueSettings): IsCharged {
  return (name) =>
    !resources.excludeResourcePrefixes.some((prefix) => name.startsWith(prefix)) ||
    resources.transformations.some(({ multiplyBy }) => multiplyBy === name);
}

const describe = (resource: string, amounts: Amounts) =>
  `${formatQuantity(resource, amounts.get(resource) ?? 0n)} ${resource}`;

/** A container that requests more than it was described with, as the end of a sentence. */
export function raisedRequest(actual: PodSize, described: PodSize, isCharged: IsCharged) {
  for (const [name, requests] of actual.byContainer) {
    const allowed = described.byContainer.get(name) ?? new Map<string, bigint>();
    const raised = resourcesAbove(requests, allowed).find(isCharged);
    if (raised) {
      return `requests ${describe(raised, requests)} for container ${name}, in place of ${describe(raised, allowed)}`;
    }
  }
  return undefined;
}

/** How a Pod is larger than it was described, beyond the room for sidecars, as the end of a sentence. */
export function sizeExcess(
  actual: PodSize,
  described: PodSize,
  isCharged: IsCharged,
): string | undefined {
  const requests = filterAmounts(actual.total, isCharged);
  const nothing = new Map([...requests.keys()].map((name) => [name, 0n]));
  const most = maxAmounts([nothing, sumAmounts([described.total, ROOM_FOR_SIDECARS])]);
  const [above] = resourcesAbove(requests, most);
  return (
    raisedRequest(actual, described, isCharged) ??
    (above &&
      `requests ${describe(above, requests)}, in place of ${describe(above, described.total)}`)
  );
}

const CLEANUP = sizeOf({
  containers: [{ name: '', resources: { requests: REDIS_CLEANUP_REQUESTS } }],
});

/** Whether a job is no larger than a cleanup needs to be. */
export function isSmall({ jobKind, job }: GenericJob): boolean {
  return jobKind
    .podSets(job)
    .every(
      (source) =>
        source.count <= 1 &&
        !sizeExcess(sizeOf(templateAt(job, source)?.spec), CLEANUP, () => true),
    );
}
