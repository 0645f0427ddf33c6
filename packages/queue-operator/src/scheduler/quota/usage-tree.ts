import type { CohortNode } from './cohort-node.js';
import {
  addAmount,
  amountAt,
  excess,
  type FlavorResource,
  type FlavorResourceQuantities,
  type MutableQuantities,
  type Sign,
} from './flavor-resource.js';

/**
 * The quota used at each node of a cohort tree. A cohort uses what its children use beyond their
 * local quota.
 */
export class UsageTree {
  private readonly totals = new Map<CohortNode, MutableQuantities>();

  /** Only `Capacity` calls this, so that every change of usage passes through one place. */
  update(queue: CohortNode, quantities: FlavorResourceQuantities, sign: Sign): void {
    for (const [fr, amount] of quantities) {
      let change = amount * sign;
      for (let at: CohortNode | undefined = queue; at && change !== 0n; at = at.parent) {
        const totals = this.totals.get(at) ?? new Map<FlavorResource, bigint>();
        const before = amountAt(totals, fr);
        const local = at.localQuota(fr);
        this.totals.set(at, totals);
        addAmount(totals, fr, change);
        change = excess(before + change, local) - excess(before, local);
      }
    }
  }

  used(node: CohortNode): FlavorResourceQuantities {
    return this.totals.get(node) ?? new Map();
  }

  /** How much more a node may take, of its own and by borrowing. Negative if it is over a limit. */
  available(node: CohortNode, fr: FlavorResource): bigint {
    const own = this.unused(node, fr);
    if (!node.parent) return own;
    const used = amountAt(this.totals.get(node), fr);
    const offered = excess(node.localQuota(fr), used) + this.available(node.parent, fr);
    const limit = node.quotas.borrowing.get(fr);
    return limit !== undefined && own + limit < offered ? own + limit : offered;
  }

  /** What is left of a node's subtree quota. Negative if it borrows. */
  unused(node: CohortNode, fr: FlavorResource): bigint {
    return amountAt(node.subtreeQuota, fr) - amountAt(this.totals.get(node), fr);
  }

  borrows(node: CohortNode, frs: readonly FlavorResource[]): boolean {
    return frs.some((fr) => this.unused(node, fr) < 0n);
  }

  /**
   * The height of the highest cohort that a queue borrows any of these from. 0 is not borrowing.
   */
  borrowingLevel(queue: CohortNode, frs: readonly FlavorResource[]): number {
    const lender = (fr: FlavorResource) => {
      let at = queue;
      while (at.parent && this.unused(at, fr) < 0n) at = at.parent;
      return at;
    };
    return Math.max(0, ...frs.map((fr) => lender(fr).height));
  }
}

export type ReadonlyUsageTree = Omit<UsageTree, 'update'>;
