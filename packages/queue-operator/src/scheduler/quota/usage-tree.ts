import type { Member } from './cohort-node.js';
import {
  amountAt,
  enter,
  excess,
  type Cell,
  type Charge,
  type Ledger,
  type Sign,
} from './flavor-resource.js';

/** The usage of every member of a tree. A cohort uses what its members use beyond what they keep. */
export class Books {
  private readonly ledgers = new Map<Member, Ledger>();

  add(queue: Member, charge: Charge, sign: Sign = 1n): void {
    for (const [cell, quantity] of charge) {
      let change = quantity * sign;
      for (let at: Member | undefined = queue; at && change !== 0n; at = at.parent) {
        const ledger = this.ledgers.get(at) ?? new Map<Cell, bigint>();
        const before = amountAt(ledger, cell);
        const kept = at.kept(cell);
        this.ledgers.set(at, ledger);
        enter(ledger, cell, change);
        change = excess(before + change, kept) - excess(before, kept);
      }
    }
  }

  /** Answers a question as if a charge had been added, or taken away. */
  supposing<T>(queue: Member, charge: Charge, sign: Sign, ask: () => T): T {
    this.add(queue, charge, sign);
    const answer = ask();
    this.add(queue, charge, sign === 1n ? -1n : 1n);
    return answer;
  }

  usage(member: Member): Charge {
    return this.ledgers.get(member) ?? new Map();
  }

  /** How much more it may take, of its own and by borrowing. Negative if it is over a limit. */
  available(member: Member, cell: Cell): bigint {
    const own = this.unused(member, cell);
    if (!member.parent) return own;
    const used = amountAt(this.ledgers.get(member), cell);
    const offered = excess(member.kept(cell), used) + this.available(member.parent, cell);
    const limit = member.limits.borrowing.get(cell);
    return limit !== undefined && own + limit < offered ? own + limit : offered;
  }

  /** The cells in which a charge does not fit. */
  lacking(queue: Member, charge: Charge): Cell[] {
    return [...charge.keys()].filter(
      (cell) => amountAt(charge, cell) > this.available(queue, cell),
    );
  }

  /** What is left of its own quota. Negative if it borrows. */
  unused(member: Member, cell: Cell): bigint {
    return amountAt(member.quota, cell) - amountAt(this.ledgers.get(member), cell);
  }

  borrows(member: Member, cells: readonly Cell[]): boolean {
    return cells.some((cell) => this.unused(member, cell) < 0n);
  }

  /** How far up the tree a queue has to go for what it uses of these cells. 0 is not borrowing. */
  level(queue: Member, cells: readonly Cell[]): number {
    const lender = (cell: Cell) => {
      let at = queue;
      while (at.parent && this.unused(at, cell) < 0n) at = at.parent;
      return at;
    };
    return Math.max(0, ...cells.map((cell) => lender(cell).height));
  }
}
