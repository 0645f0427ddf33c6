// The sums of a cohort tree, for each resource of each flavor.
import type { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { formatQuantity, parseQuantity } from '@headway-k8s/core';

type ResourceGroups = NonNullable<ClusterQueue['spec']>['resourceGroups'];
type Reservation = NonNullable<LocalQueue['status']>['flavorsReservation'];

/** Amounts are Kubernetes quantities. */
export interface Usage {
  readonly flavor: string;
  readonly resource: string;
  readonly used: string;
  readonly quota?: string;
  readonly borrowed?: string;
  readonly borrowingLimit?: string;
  readonly lendingLimit?: string;
}

export interface QuotaTotals {
  readonly flavor: string;
  readonly resource: string;
  used: bigint;
  quota: bigint;
  /** The part of `quota` that no lending limit further down keeps back. */
  pool: bigint;
  /** The part of `used` that is taken from `pool`, or else borrowed. */
  demand: bigint;
  borrowingLimit?: bigint;
  lendingLimit?: bigint;
}

export const amountOf = (quantity: unknown) => parseQuantity(quantity) ?? 0n;
const excess = (a: bigint, b: bigint) => (a > b ? a - b : 0n);

/** Of a queue or a cohort: its own quota, what it holds itself, and its members' tallies. */
export function sumQuota(
  groups: ResourceGroups = [],
  reservation: Reservation = [],
  members: readonly QuotaTotals[] = [],
): QuotaTotals[] {
  const totals = new Map<string, QuotaTotals>();
  const add = (flavor: string, resource: string, more: Partial<QuotaTotals>) => {
    const key = JSON.stringify([flavor, resource]);
    const sums = totals.get(key) ?? {
      flavor,
      resource,
      used: 0n,
      quota: 0n,
      pool: 0n,
      demand: 0n,
    };
    for (const sum of ['used', 'quota', 'pool', 'demand'] as const) sums[sum] += more[sum] ?? 0n;
    totals.set(key, sums);
    return sums;
  };
  for (const flavor of groups.flatMap(({ flavors }) => flavors)) {
    for (const { name, nominalQuota, borrowingLimit, lendingLimit } of flavor.resources) {
      const quota = amountOf(nominalQuota);
      Object.assign(add(flavor.name, name, { quota, pool: quota }), {
        borrowingLimit: parseQuantity(borrowingLimit),
        lendingLimit: parseQuantity(lendingLimit),
      });
    }
  }
  for (const flavor of reservation) {
    for (const { name, total } of flavor.resources)
      add(flavor.name, name, { used: amountOf(total), demand: amountOf(total) });
  }
  for (const { flavor, resource, used, quota, pool, demand, lendingLimit = pool } of members) {
    const kept = excess(pool, lendingLimit);
    add(flavor, resource, { used, quota, pool: pool - kept, demand: excess(demand, kept) });
  }
  return [...totals.values()];
}

export function usageOf(sums: QuotaTotals, canBorrow: boolean): Usage {
  const { flavor, resource } = sums;
  const written = (amount: bigint | undefined) =>
    amount === undefined ? undefined : formatQuantity(resource, amount);
  return {
    flavor,
    resource,
    used: formatQuantity(resource, sums.used),
    quota: written(sums.quota),
    borrowed: written(canBorrow ? excess(sums.demand, sums.pool) : undefined),
    borrowingLimit: written(sums.borrowingLimit),
    lendingLimit: written(sums.lendingLimit),
  };
}
