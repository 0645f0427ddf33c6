// Amounts as the kube-scheduler counts them: thousandths of a CPU, and whole units of the rest. These
// are plain numbers, as a placement divides them once for each Node.
import { formatQuantity, ONE, type Amounts } from '@headway-k8s/core';

export type Units = ReadonlyMap<string, number>;

const stepOf = (resource: string) => (resource === 'cpu' ? ONE / 1000n : ONE);

export function unitsOf(amounts: Amounts): Map<string, number> {
  const units = new Map<string, number>();
  for (const [resource, amount] of amounts) {
    const step = stepOf(resource);
    if (amount > 0n) units.set(resource, Number((amount + step - 1n) / step));
  }
  return units;
}

/** What a Pod with these requests takes of its Node, which counts its Pods too. */
export const podUnitsOf = (requests: Amounts): Units => unitsOf(requests).set('pods', 1);

export function addUnits(
  totals: Map<string, number>,
  units: Units,
  times = 1,
): Map<string, number> {
  for (const [resource, amount] of units) {
    const total = (totals.get(resource) ?? 0) + amount * times;
    if (total === 0) totals.delete(resource);
    else totals.set(resource, total);
  }
  return totals;
}

export function maxUnits(a: Units | undefined, b: Units): Units {
  if (!a) return b;
  const most = new Map(a);
  for (const [resource, amount] of b) most.set(resource, Math.max(amount, a.get(resource) ?? 0));
  return most;
}

const amountOf = (resource: string, units: number) => BigInt(Math.round(units)) * stepOf(resource);

export const amountsIn = (units: Units): Amounts =>
  new Map([...units].map(([resource, amount]) => [resource, amountOf(resource, amount)]));

export const formatUnits = (resource: string, units: number): string =>
  formatQuantity(resource, amountOf(resource, units));
