import { formatQuantity, parseQuantity } from './quantity.js';

/** Quantities by resource name. */
export type Amounts = ReadonlyMap<string, bigint>;

/**
 * Parses a resource list that is already validated. A malformed or negative quantity is skipped.
 */
export function readAmounts(list: Readonly<Record<string, unknown>> | undefined): Amounts {
  const amounts = new Map<string, bigint>();
  for (const [resource, value] of Object.entries(list ?? {})) {
    const quantity = parseQuantity(value);
    if (quantity !== undefined && quantity >= 0n) amounts.set(resource, quantity);
  }
  return amounts;
}

export function writeAmounts(amounts: Amounts): Record<string, string> {
  return Object.fromEntries(
    [...amounts].map(([resource, quantity]) => [resource, formatQuantity(resource, quantity)]),
  );
}

/** Formats amounts for a message, such as `2 cpu, 1Gi memory`. */
export function describeAmounts(amounts: Amounts): string {
  return [...amounts]
    .map(([resource, quantity]) => `${formatQuantity(resource, quantity)} ${resource}`)
    .join(', ');
}

function combine(all: readonly Amounts[], merge: (a: bigint, b: bigint) => bigint): Amounts {
  const result = new Map<string, bigint>();
  for (const amounts of all) {
    for (const [resource, quantity] of amounts) {
      const earlier = result.get(resource);
      result.set(resource, earlier === undefined ? quantity : merge(earlier, quantity));
    }
  }
  return result;
}

export const sumAmounts = (all: readonly Amounts[]) => combine(all, (a, b) => a + b);
export const maxAmounts = (all: readonly Amounts[]) => combine(all, (a, b) => (a > b ? a : b));
/** For each resource, takes the amount from the first of these that has it. */
export const firstAmounts = (all: readonly Amounts[]) => combine(all, (a) => a);

export function scaleAmounts(amounts: Amounts, count: number): Amounts {
  return new Map([...amounts].map(([resource, quantity]) => [resource, quantity * BigInt(count)]));
}

export function filterAmounts(amounts: Amounts, keep: (resource: string) => boolean): Amounts {
  return new Map([...amounts].filter(([resource]) => keep(resource)));
}

/** The resources whose amount is above their ceiling. A resource with no ceiling is skipped. */
export function resourcesAbove(amounts: Amounts, ceilings: Amounts): string[] {
  return [...amounts]
    .filter(([resource, quantity]) => quantity > (ceilings.get(resource) ?? quantity))
    .map(([resource]) => resource);
}
