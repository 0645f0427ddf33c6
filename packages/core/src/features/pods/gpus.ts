// Which resources are GPUs, and how many a Pod has.
import type { Amounts } from '../../objects/amounts.js';
import type { Container, Pod, PodSpec } from '../../objects/built-in-kinds.js';
import { memoized } from '../../objects/memoized.js';
import { ONE } from '../../objects/quantity.js';
import { podRequests } from './pod-requests.js';
import { hasEnded } from './pod-status.js';

const GPU = /gpu(\.shared)?$|^gpu\.intel\.com\/(i915|xe)$|^nvidia\.com\/mig-/;

/**
 * Whether one unit of a resource is a GPU, as of `nvidia.com/gpu`, `gpu.intel.com/i915` or a MIG
 * slice.
 */
export const isGpu = (resource: string): boolean => GPU.test(resource);

const isGpuOrShare = (resource: string) => isGpu(resource) || resource.includes('gpu');

/** Whether these amounts hold a GPU, or a share of one, such as `aliyun.com/gpu-mem`. */
export function usesGpu(amounts: Amounts): boolean {
  return [...amounts].some(([name, quantity]) => quantity > 0n && isGpuOrShare(name));
}

const namesGpu = memoized(
  ({ claims, limits }: NonNullable<Container['resources']>) =>
    Boolean(claims?.length) ||
    Object.entries(limits ?? {}).some(
      ([name, amount]) => isGpuOrShare(name) && Number(amount) !== 0,
    ),
);

/**
 * Whether a container has a GPU or a share of one, which is always given as a limit, or claims a
 * device, which is taken to be one.
 */
export function asksForGpu({ containers }: PodSpec): boolean {
  return containers.some(({ resources }) => resources && namesGpu(resources));
}

export const gpusOf = memoized((spec: PodSpec): number => {
  const total = [...podRequests(spec)].reduce(
    (sum, [name, quantity]) => (isGpu(name) ? sum + quantity : sum),
    0n,
  );
  return Number(total) / Number(ONE);
});

/** The GPUs of those Pods that have a Node and have not ended. */
export function gpusOnNodes(pods: readonly Pod[]): number {
  return pods
    .filter((pod) => pod.spec.nodeName && !hasEnded(pod))
    .reduce((sum, { spec }) => sum + gpusOf(spec), 0);
}
