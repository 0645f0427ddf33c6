// Quantities by flavor and resource, as in Kueue's pkg/resources.

/**
 * One resource of one flavor, which is what a quota is set for. Variables of this type are `fr`.
 */
export type FlavorResource = string;

export const flavorResourceOf = (flavor: string, resource: string): FlavorResource =>
  `${flavor} ${resource}`;
export const flavorIn = (fr: FlavorResource): string => fr.slice(0, fr.indexOf(' '));
export const resourceIn = (fr: FlavorResource): string => fr.slice(fr.indexOf(' ') + 1);

export type FlavorResourceQuantities = ReadonlyMap<FlavorResource, bigint>;

/** Running totals. A total of zero has no entry. */
export type MutableQuantities = Map<FlavorResource, bigint>;

export type Sign = 1n | -1n;

export const amountAt = (
  quantities: FlavorResourceQuantities | undefined,
  fr: FlavorResource,
): bigint => quantities?.get(fr) ?? 0n;

/** How far an amount is above a bound, or zero. */
export const excess = (amount: bigint, bound: bigint): bigint =>
  amount > bound ? amount - bound : 0n;

export function addAmount(totals: MutableQuantities, fr: FlavorResource, amount: bigint): void {
  const total = amountAt(totals, fr) + amount;
  if (total === 0n) totals.delete(fr);
  else totals.set(fr, total);
}

export function addQuantities(
  totals: MutableQuantities,
  quantities: FlavorResourceQuantities,
  sign: Sign = 1n,
): MutableQuantities {
  for (const [fr, amount] of quantities) addAmount(totals, fr, amount * sign);
  return totals;
}

/** A key that is equal for equal quantities and for no others. */
export function quantitiesKey(quantities: FlavorResourceQuantities): string {
  return [...quantities]
    .map(([fr, amount]) => `${fr} ${amount}`)
    .sort()
    .join();
}
