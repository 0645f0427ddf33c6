/** One resource of one flavor, which is what a quota is set for. */
export type Cell = string;

export const cellOf = (flavor: string, resource: string): Cell => `${flavor} ${resource}`;
export const resourceIn = (cell: Cell): string => cell.slice(cell.indexOf(' ') + 1);

/** Quantities by cell. */
export type Charge = ReadonlyMap<Cell, bigint>;

/** Running totals. A total of zero has no entry. */
export type Ledger = Map<Cell, bigint>;

export type Sign = 1n | -1n;

export const amountAt = (charge: Charge | undefined, cell: Cell): bigint => charge?.get(cell) ?? 0n;

/** How far an amount is above a bound, or zero. */
export const excess = (amount: bigint, bound: bigint): bigint =>
  amount > bound ? amount - bound : 0n;

export function enter(ledger: Ledger, cell: Cell, quantity: bigint): void {
  const total = amountAt(ledger, cell) + quantity;
  if (total === 0n) ledger.delete(cell);
  else ledger.set(cell, total);
}

export function enterAll(ledger: Ledger, charge: Charge, sign: Sign = 1n): Ledger {
  for (const [cell, quantity] of charge) enter(ledger, cell, quantity * sign);
  return ledger;
}
