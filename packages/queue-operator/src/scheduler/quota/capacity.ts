// This folder does the arithmetic of quota in cohort trees, as Kueue's pkg/cache/scheduler does.
import type { Demand } from '../topology/demand.js';
import type { Room } from '../topology/room.js';
import type { PlacedPods } from '../topology/usage.js';
import type { CohortNode } from './cohort-node.js';
import {
  addQuantities,
  amountAt,
  type FlavorResource,
  type FlavorResourceQuantities,
  type MutableQuantities,
} from './flavor-resource.js';
import { UsageTree, type ReadonlyUsageTree } from './usage-tree.js';

/**
 * What Workloads take from one ClusterQueue, like Kueue's `workload.Usage`. A flavor assignment is
 * one, and so is a victim.
 */
export interface WorkloadUsage {
  readonly node: CohortNode;
  readonly quantities: FlavorResourceQuantities;
  /** The room that it takes on Nodes. */
  readonly placed?: readonly PlacedPods[];
  /** For a Workload that is being tried: the Pods that still need room. */
  readonly demand?: Demand;
}

/** What several Workloads of one queue take, as one usage. */
export function totalUsage(
  node: CohortNode,
  parts: Iterable<Pick<WorkloadUsage, 'quantities' | 'placed'>>,
): WorkloadUsage {
  const total: MutableQuantities = new Map();
  const placed: PlacedPods[] = [];
  for (const part of parts) {
    addQuantities(total, part.quantities);
    placed.push(...(part.placed ?? []));
  }
  return { node, quantities: total, placed };
}

/**
 * What is in use of quota and of Nodes. The scheduler adds and removes usage only here, so the two
 * stay in step. The questions are about quota; `topology/` asks those about `room`.
 */
export class Capacity {
  private readonly tree = new UsageTree();
  /** For questions about borrowing and shares. */
  readonly quota: ReadonlyUsageTree = this.tree;

  /** `room` is what is free beside `inUse`. */
  constructor(
    inUse: readonly WorkloadUsage[] = [],
    readonly room?: Room,
  ) {
    for (const usage of inUse) this.add(usage);
  }

  add({ node, quantities, placed }: WorkloadUsage): void {
    if (placed) this.room?.take(placed);
    this.tree.update(node, quantities, 1n);
  }

  remove({ node, quantities, placed }: WorkloadUsage): void {
    if (placed) this.room?.take(placed, -1);
    this.tree.update(node, quantities, -1n);
  }

  /** Whether a usage could be added. */
  fits(usage: WorkloadUsage): boolean {
    return this.lacking(usage).length === 0;
  }

  /** Whether a usage that has been added is within every limit. */
  fitsAsAdded({ node, quantities }: WorkloadUsage): boolean {
    for (const fr of quantities.keys()) if (this.tree.available(node, fr) < 0n) return false;
    return true;
  }

  /** The flavors and resources of which there is too little to add a usage. */
  lacking({ node, quantities }: WorkloadUsage): FlavorResource[] {
    return [...quantities.keys()].filter(
      (fr) => amountAt(quantities, fr) > this.tree.available(node, fr),
    );
  }

  /** The borrowing level that a usage would have if it were added. */
  borrowingLevelWith(usage: WorkloadUsage): number {
    return this.with(usage, () =>
      this.tree.borrowingLevel(usage.node, [...usage.quantities.keys()]),
    );
  }

  /** Answers a question as if a usage had been added. */
  with<T>(usage: WorkloadUsage, ask: () => T): T {
    return this.withAll([usage], ask);
  }

  withAll<T>(usages: readonly WorkloadUsage[], ask: () => T): T {
    for (const usage of usages) this.add(usage);
    const answer = ask();
    for (const usage of usages) this.remove(usage);
    return answer;
  }

  /** Answers a question as if these usages had been removed. */
  without<T>(usages: readonly WorkloadUsage[], ask: () => T): T {
    for (const usage of usages) this.remove(usage);
    const answer = ask();
    for (const usage of usages) this.add(usage);
    return answer;
  }
}
