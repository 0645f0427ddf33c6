// The status that ClusterQueues and LocalQueues have in common.
import type { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { formatQuantity, setCondition, settled, type Outcome, type Wait } from '@headway-k8s/core';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import { quotasOf } from '../../scheduler/quota/cohort-node.js';
import {
  amountAt,
  flavorIn,
  resourceIn,
  type FlavorResource,
  type FlavorResourceQuantities,
} from '../../scheduler/quota/flavor-resource.js';
import type { QueueUsage } from '../../scheduler/quota/usage.js';

export const COUNTERS = [
  'pendingWorkloads',
  'reservingWorkloads',
  'admittedWorkloads',
  'flavorsReservation',
  'flavorsUsage',
] as const;

/** What Workloads hold of flavors and resources that their ClusterQueue no longer lists. */
export function unlistedIn(spec: ClusterQueueSpec, { reserved }: QueueUsage): FlavorResource[] {
  const { nominal } = quotasOf(spec);
  return [...reserved.totals.keys()].filter((fr) => !nominal.has(fr)).sort();
}

export function usageStatus(
  spec: ClusterQueueSpec,
  usage: QueueUsage,
  more: (fr: FlavorResource, total: bigint) => { readonly borrowed?: string } = () => ({}),
) {
  const { reserved, admitted } = usage;
  const flavors = new Map<string, FlavorResource[]>();
  for (const fr of [...quotasOf(spec).nominal.keys(), ...unlistedIn(spec, usage)]) {
    if (!flavors.get(flavorIn(fr))?.push(fr)) flavors.set(flavorIn(fr), [fr]);
  }
  const totals = (quantities: FlavorResourceQuantities) =>
    [...flavors].map(([flavor, frs]) => ({
      name: flavor,
      resources: frs.map((fr) => {
        const name = resourceIn(fr);
        const total = amountAt(quantities, fr);
        return { name, total: formatQuantity(name, total), ...more(fr, total) };
      }),
    }));
  return {
    reservingWorkloads: reserved.workloads,
    admittedWorkloads: admitted.workloads,
    flavorsReservation: totals(reserved.totals),
    flavorsUsage: totals(admitted.totals),
  };
}

export function withActive(
  queue: ClusterQueue | LocalQueue,
  inactive: Wait | undefined,
  now: number,
) {
  const { reason, message } = inactive ?? { reason: 'Ready', message: 'It admits Workloads.' };
  const status = inactive ? 'False' : 'True';
  const observedGeneration = queue.metadata.generation;
  const active = { type: 'Active', status, reason, message, observedGeneration } as const;
  return setCondition(queue.status?.conditions, active, now);
}

/** A queue that was stopped on purpose is settled, and does not count as waiting. */
export function inactiveOutcome(inactive: Wait): Outcome {
  return inactive.reason === 'Stopped' ? settled : { state: 'waiting', ...inactive };
}
