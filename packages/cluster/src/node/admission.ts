import { ONE, parseQuantity, podRequests, trueCondition, type Pod } from '@headway-k8s/core';
import type { PodContext, PodFailure } from './runtime.js';

const CHECKED_FIRST = ['pods', 'cpu', 'memory', 'ephemeral-storage'];

function requestOf({ spec }: Pod, resource: string): bigint {
  return resource === 'pods' ? ONE : (podRequests(spec).get(resource) ?? 0n);
}

/**
 * The kubelet's resource check for a Pod that sets `nodeName`. Scheduled Pods skip it, because the
 * scheduler has already checked.
 */
export function admissionFailure(
  pod: Pod,
  capacity: PodContext['capacity'],
  podsOnNode: () => readonly Pod[],
): PodFailure | undefined {
  if (trueCondition(pod.status?.conditions, 'PodScheduled')) return undefined;
  const others = podsOnNode();
  for (const resource of new Set([...CHECKED_FIRST, ...Object.keys(capacity)])) {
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
