import type { Container, Pod, PodSpec } from './built-in-kinds.js';

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

/** Such as `nvidia.com/gpu`, `amd.com/gpu`, `gpu.intel.com/i915` or a MIG slice. */
const GPU = /\/gpu$|^gpu\.intel\.com\/(i915|xe)$|^nvidia\.com\/mig-/;

function gpusIn({ resources: { limits, requests } = {} }: Container): number {
  return Object.entries({ ...requests, ...limits })
    .filter(([name]) => GPU.test(name))
    .reduce((sum, [, count]) => sum + (Number(count) || 0), 0);
}

export function gpusOf({ containers, initContainers = [] }: PodSpec): number {
  const sidecars = initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always');
  const together = [...containers, ...sidecars].reduce((sum, one) => sum + gpusIn(one), 0);
  return Math.max(together, ...initContainers.map(gpusIn));
}
