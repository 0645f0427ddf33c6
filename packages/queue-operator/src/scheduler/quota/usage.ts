// The quota that Workloads hold, totalled for each queue as they change.
import { Workload } from '@headway-k8s/api';
import { readAmounts, roundUp, type Index, type Use, type View } from '@headway-k8s/core';
import { heldAdmission, isAdmitted, localQueueKey, podsReserved } from '@headway-k8s/jobs';
import type { WorkloadUsage } from './capacity.js';
import type { CohortNode } from './cohort-node.js';
import {
  addAmount,
  addQuantities,
  flavorResourceOf,
  type FlavorResourceQuantities,
  type MutableQuantities,
  type Sign,
} from './flavor-resource.js';

interface WorkloadTotals {
  workloads: number;
  readonly totals: MutableQuantities;
}

/** The quota that the Workloads of one queue hold. */
export interface QueueUsage {
  readonly reserved: WorkloadTotals;
  readonly admitted: WorkloadTotals;
}

/** The quota that an admission takes, less the share of its reclaimable Pods. */
export function reservedQuantities(
  workload: Workload,
  admission = heldAdmission(workload),
): FlavorResourceQuantities {
  const quantities: MutableQuantities = new Map();
  for (const assignment of admission?.podSetAssignments ?? []) {
    const { granted, needed } = podsReserved(workload, assignment);
    const amounts = readAmounts(assignment.resourceUsage);
    for (const [resource, flavor] of Object.entries(assignment.flavors ?? {})) {
      const whole = amounts.get(resource) ?? 0n;
      const held = needed < granted ? (whole * BigInt(needed)) / BigInt(granted) : whole;
      addAmount(quantities, flavorResourceOf(flavor, resource), roundUp(resource, held));
    }
  }
  return quantities;
}

function usageBy(queueOf: (workload: Workload) => string | undefined): Index<Workload, QueueUsage> {
  const change = (sign: Sign) => (usage: QueueUsage, workload: Workload) => {
    const quantities = reservedQuantities(workload);
    for (const tally of [usage.reserved, ...(isAdmitted(workload) ? [usage.admitted] : [])]) {
      tally.workloads += Number(sign);
      addQuantities(tally.totals, quantities, sign);
    }
  };
  return {
    kind: Workload,
    keys(workload) {
      const queue = heldAdmission(workload) && queueOf(workload);
      return queue ? [queue] : [];
    },
    empty: () => ({
      reserved: { workloads: 0, totals: new Map() },
      admitted: { workloads: 0, totals: new Map() },
    }),
    add: change(1n),
    remove: change(-1n),
  };
}

export const clusterQueueUsage = usageBy((workload) => workload.status?.admission?.clusterQueue);
export const localQueueUsage = usageBy(localQueueKey);

/** The quota that a ClusterQueue's Workloads have reserved, as one usage. */
export function reservedUsage(node: CohortNode, view: View): WorkloadUsage {
  return { node, quantities: view.bucket(clusterQueueUsage, node.name).reserved.totals };
}

/** A ClusterQueue's quota is held from every namespace, even if the operator serves one. */
export const ALL_WORKLOADS: Use = { kind: Workload, watch: true, allNamespaces: true };
