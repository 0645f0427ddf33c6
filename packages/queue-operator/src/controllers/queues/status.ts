// The status that ClusterQueues and LocalQueues have in common.
import type { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { formatQuantity, setCondition, settled, type Outcome, type Wait } from '@headway-k8s/core';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import {
  amountAt,
  flavorResourceOf,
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

export function usageStatus(
  { resourceGroups = [] }: ClusterQueueSpec,
  { reserved, admitted }: QueueUsage,
  more: (fr: FlavorResource, total: bigint) => { readonly borrowed?: string } = () => ({}),
) {
  // An invalid spec may list a flavor twice, which the status must not.
  const flavors = new Map(resourceGroups.flatMap((g) => g.flavors).map((f) => [f.name, f]));
  const totals = (quantities: FlavorResourceQuantities) =>
    [...flavors.values()].map((flavor) => ({
      name: flavor.name,
      resources: flavor.resources.map(({ name }) => {
        const fr = flavorResourceOf(flavor.name, name);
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
