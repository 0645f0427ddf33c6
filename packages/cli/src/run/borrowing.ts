import type { ClusterQueue, Workload } from '@headway-k8s/api';
import { parseQuantity } from '@headway-k8s/core';

interface Quotas<Resource> {
  readonly name: string;
  readonly resources: readonly Resource[];
}

function find<Resource extends { readonly name: string }>(
  flavors: readonly Quotas<Resource>[] | undefined,
  flavor: string,
  resource: string,
): Resource | undefined {
  return flavors?.find(({ name }) => name === flavor)?.resources.find((r) => r.name === resource);
}

const amount = (quantity: unknown) => parseQuantity(quantity) ?? 0n;

/** Those resources of an admitted Workload in which its ClusterQueue is over its own quota. */
export function borrowedResources(workload: Workload, { spec, status }: ClusterQueue): string[] {
  const assignments = workload.status?.admission?.podSetAssignments ?? [];
  const quotas = spec?.resourceGroups?.flatMap(({ flavors }) => flavors);
  const isBorrowed = ([resource, flavor]: [string, string]) => {
    // The queue's status lags, so the Workload's own usage counts too.
    const own = assignments
      .filter(({ flavors }) => flavors?.[resource] === flavor)
      .reduce((sum, { resourceUsage }) => sum + amount(resourceUsage?.[resource]), 0n);
    return (
      own > amount(find(quotas, flavor, resource)?.nominalQuota) ||
      amount(find(status?.flavorsReservation, flavor, resource)?.borrowed) > 0n
    );
  };
  const used = assignments.flatMap(({ flavors = {} }) => Object.entries(flavors));
  return [...new Set(used.filter(isBorrowed).map(([resource]) => resource))];
}
