import { amountAt, enterAll, excess, type Cell, type Charge } from './flavor-resource.js';
import type { Limits } from './limits.js';

/** A ClusterQueue or a cohort, in its tree. It knows quotas, and nothing of usage. */
export class Member {
  parent: Member | undefined;
  /** Its own nominal quota, and all that its members lend. */
  readonly quota: Charge;

  /** `height` is 0 for a queue, and for a cohort one more than its highest member's. */
  constructor(
    readonly name: string,
    readonly limits: Limits,
    readonly height = 0,
    lentToIt: readonly Charge[] = [],
  ) {
    this.quota = lentToIt.reduce(
      (total: Map<Cell, bigint>, lent) => enterAll(total, lent),
      new Map(limits.nominal),
    );
  }

  /** From the root down to itself. */
  get path(): Member[] {
    return [...(this.parent?.path ?? []), this];
  }

  get root(): Member {
    return this.parent?.root ?? this;
  }

  /** What its lending limit keeps from the rest of the tree. */
  kept(cell: Cell): bigint {
    const limit = this.limits.lending.get(cell);
    return limit === undefined ? 0n : excess(amountAt(this.quota, cell), limit);
  }

  lent(): Charge {
    return new Map([...this.quota].map(([cell, quota]) => [cell, quota - this.kept(cell)]));
  }
}

/** Those on the way down to `member` that are not also above `other`. The first is its whole side. */
export function sideOf(member: Member, other: Member): Member[] {
  const shared = other.path;
  return member.path.filter((step, depth) => step !== shared[depth]);
}
