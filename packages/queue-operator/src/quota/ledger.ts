export interface ReadonlyLedger {
  get(flavor: string, resource: string): bigint;
  copy(): Ledger;
}

/** Totals by flavor and resource. A total of zero has no entry. */
export class Ledger implements ReadonlyLedger {
  private totals = new Map<string, bigint>();

  get(flavor: string, resource: string): bigint {
    return this.totals.get(`${flavor} ${resource}`) ?? 0n;
  }

  add(flavor: string, resource: string, quantity: bigint): void {
    const key = `${flavor} ${resource}`;
    const total = (this.totals.get(key) ?? 0n) + quantity;
    if (total === 0n) this.totals.delete(key);
    else this.totals.set(key, total);
  }

  copy(): Ledger {
    const copy = new Ledger();
    copy.totals = new Map(this.totals);
    return copy;
  }
}
