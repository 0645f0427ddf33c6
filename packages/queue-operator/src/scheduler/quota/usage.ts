import { Workload } from '@headway-k8s/api';
import { readAmounts, roundUp, type Index, type Use } from '@headway-k8s/core';
import { heldAdmission, isAdmitted, localQueueKey, podsNeeded } from '@headway-k8s/jobs';
import { cellOf, enter, enterAll, type Charge, type Ledger, type Sign } from './flavor-resource.js';

interface Tally {
  workloads: number;
  readonly totals: Ledger;
}

/** What the Workloads of one queue hold. */
export interface Usage {
  readonly reserved: Tally;
  readonly admitted: Tally;
}

/** What an admission takes, less the share of Pods that are done. */
export function chargeOf(workload: Workload, admission = heldAdmission(workload)): Charge {
  const charge: Ledger = new Map();
  for (const assignment of admission?.podSetAssignments ?? []) {
    const podSet = workload.spec?.podSets?.find(({ name }) => name === assignment.name);
    const granted = assignment.count ?? podSet?.count ?? 0;
    // A count that was lowered in the spec frees nothing, as its Pods may still run.
    const isReclaimed = podSet && podsNeeded(workload, podSet) < podSet.count;
    const needed = isReclaimed ? Math.min(granted, podsNeeded(workload, podSet)) : granted;
    const amounts = readAmounts(assignment.resourceUsage);
    for (const [resource, flavor] of Object.entries(assignment.flavors ?? {})) {
      const whole = amounts.get(resource) ?? 0n;
      const held = needed < granted ? (whole * BigInt(needed)) / BigInt(granted) : whole;
      enter(charge, cellOf(flavor, resource), roundUp(resource, held));
    }
  }
  return charge;
}

function usageBy(queueOf: (workload: Workload) => string | undefined): Index<Workload, Usage> {
  const change = (sign: Sign) => (usage: Usage, workload: Workload) => {
    const charge = chargeOf(workload);
    for (const tally of [usage.reserved, ...(isAdmitted(workload) ? [usage.admitted] : [])]) {
      tally.workloads += Number(sign);
      enterAll(tally.totals, charge, sign);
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

/** A ClusterQueue's quota is held from every namespace, even if the operator serves one. */
export const ALL_WORKLOADS: Use = { kind: Workload, watch: true, allNamespaces: true };
