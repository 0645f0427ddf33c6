import { trueCondition, type Container, type Pod } from '@headway-k8s/core';
import { nanos } from './quantity.js';
import type { PodContext, Verdict } from './runtime.js';

const FIRST = ['pods', 'cpu', 'memory', 'ephemeral-storage'];

function requestOf({ spec }: Pod, resource: string): bigint {
  if (resource === 'pods') return nanos('1');
  const of = ({ resources }: Container) => nanos(resources?.requests?.[resource] ?? '0');
  const larger = (a: bigint, b: bigint) => (a > b ? a : b);
  let sidecars = 0n;
  let peak = 0n;
  for (const container of spec.initContainers ?? []) {
    peak = larger(peak, sidecars + of(container));
    if (container.restartPolicy === 'Always') sidecars += of(container);
  }
  const running = spec.containers.reduce((sum, container) => sum + of(container), sidecars);
  const podLevel = spec.resources?.requests?.[resource];
  const whole = podLevel ? nanos(podLevel) : larger(peak, running);
  return whole + nanos(spec.overhead?.[resource] ?? '0');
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
    const all = nanos(capacity[resource] ?? '0');
    if (requested + used <= all) continue;
    const unit = nanos(resource === 'cpu' ? '1m' : '1');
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
