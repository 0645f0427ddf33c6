import { ONE, parseQuantity, podRequests, trueCondition, type Pod } from '@headway-k8s/core';
import type { PodContext, Verdict } from './runtime.js';

const FIRST = ['pods', 'cpu', 'memory', 'ephemeral-storage'];

function requestOf({ spec }: Pod, resource: string): bigint {
  return resource === 'pods' ? ONE : (podRequests(spec).get(resource) ?? 0n);
}

/** Why a Node has no room for a Pod that names it. The scheduler has counted for those it placed. */
export function shortage(
  pod: Pod,
  capacity: PodContext['capacity'],
  neighbours: () => readonly Pod[],
): Verdict | undefined {
  if (trueCondition(pod.status?.conditions, 'PodScheduled')) return undefined;
  const others = neighbours();
  for (const resource of new Set([...FIRST, ...Object.keys(capacity)])) {
    const requested = requestOf(pod, resource);
    if (requested === 0n) continue;
    const used = others.reduce((sum, other) => sum + requestOf(other, resource), 0n);
    const all = parseQuantity(capacity[resource]) ?? 0n;
    if (requested + used <= all) continue;
    const unit = resource === 'cpu' ? ONE / 1000n : ONE;
    const figures = Object.entries({ requested, used, capacity: all })
      .map(([name, amount]) => `${name}: ${String(amount / unit)}`)
      .join(', ');
    return {
      reason: `OutOf${resource}`,
      message: `Node didn't have enough resource: ${resource}, ${figures}`,
    };
  }
  return undefined;
}
