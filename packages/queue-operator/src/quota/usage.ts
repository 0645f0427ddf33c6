import { Workload } from '@headway-k8s/api';
import { roundUp } from '@headway-k8s/api/internal';
import type { Index, Use } from '@headway-k8s/core';
import { heldAdmission, isAdmitted, localQueueKey, podsNeeded } from '../workload/state.js';
import { readAmounts } from './amounts.js';
import { Ledger } from './ledger.js';

interface Tally {
  workloads: number;
  readonly totals: Ledger;
}

/** What the Workloads of one queue hold. */
export interface Usage {
  readonly reserved: Tally;
  readonly admitted: Tally;
}

function count(tally: Tally, workload: Workload, sign: 1 | -1): void {
  tally.workloads += sign;
  for (const assignment of heldAdmission(workload)?.podSetAssignments ?? []) {
    const podSet = workload.spec?.podSets?.find(({ name }) => name === assignment.name);
    const granted = assignment.count ?? podSet?.count ?? 0;
    // A count that was lowered in the spec frees nothing, as its Pods may still run.
    const isReclaimed = podSet && podsNeeded(workload, podSet) < podSet.count;
    const needed = isReclaimed ? Math.min(granted, podsNeeded(workload, podSet)) : granted;
    const amounts = readAmounts(assignment.resourceUsage);
    for (const [resource, flavor] of Object.entries(assignment.flavors ?? {})) {
      const whole = amounts.get(resource) ?? 0n;
      const held = needed < granted ? (whole * BigInt(needed)) / BigInt(granted) : whole;
      tally.totals.add(flavor, resource, roundUp(resource, held) * BigInt(sign));
    }
  }
}

function usageBy(queueOf: (workload: Workload) => string | undefined): Index<Workload, Usage> {
  const change = (sign: 1 | -1) => (usage: Usage, workload: Workload) => {
    count(usage.reserved, workload, sign);
    if (isAdmitted(workload)) count(usage.admitted, workload, sign);
  };
  return {
    kind: Workload,
    keys(workload) {
      const queue = heldAdmission(workload) && queueOf(workload);
      return queue ? [queue] : [];
    },
    empty: () => ({
      reserved: { workloads: 0, totals: new Ledger() },
      admitted: { workloads: 0, totals: new Ledger() },
    }),
    add: change(1),
    remove: change(-1),
  };
}

export const clusterQueueUsage = usageBy((workload) => workload.status?.admission?.clusterQueue);
export const localQueueUsage = usageBy(localQueueKey);

/** A ClusterQueue's quota is held from every namespace, even if the operator serves one. */
export const ALL_WORKLOADS: Use = { kind: Workload, watch: true, allNamespaces: true };
