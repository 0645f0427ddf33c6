import { ONE, parseQuantity, roundUp } from '@headway-k8s/core';
import { oncePerSpec, type QuotaSpec } from '../../model/queues/spec.js';
import {
  addQuantities,
  amountAt,
  excess,
  flavorResourceOf,
  type FlavorResource,
  type FlavorResourceQuantities,
  type MutableQuantities,
} from './flavor-resource.js';

/**
 * The quotas in one spec. A flavor and resource without a limit has no entry in `borrowing` or
 * `lending`.
 */
export interface ResourceQuotas {
  readonly nominal: FlavorResourceQuantities;
  readonly borrowing: FlavorResourceQuantities;
  readonly lending: FlavorResourceQuantities;
  readonly weight: bigint;
}

/** A bad quantity counts as zero, because an invalid queue still has a place in its tree. */
function atLeastZero(value: string | number): bigint {
  const quantity = parseQuantity(value) ?? 0n;
  return quantity > 0n ? quantity : 0n;
}

function readQuotas({ resourceGroups = [], fairSharing }: QuotaSpec = {}): ResourceQuotas {
  const read = (field: 'nominalQuota' | 'borrowingLimit' | 'lendingLimit') => {
    const amounts = new Map<FlavorResource, bigint>();
    for (const flavor of resourceGroups.flatMap((group) => group.flavors)) {
      for (const { name, [field]: value } of flavor.resources) {
        if (value === undefined) continue;
        amounts.set(flavorResourceOf(flavor.name, name), roundUp(name, atLeastZero(value)));
      }
    }
    return amounts;
  };
  return {
    nominal: read('nominalQuota'),
    borrowing: read('borrowingLimit'),
    lending: read('lendingLimit'),
    weight: fairSharing?.weight === undefined ? ONE : atLeastZero(fairSharing.weight),
  };
}

export const quotasOf = oncePerSpec(readQuotas);

/** A ClusterQueue or a cohort, in its tree. Like Kueue's `resourceNode`, but without the usage. */
export class CohortNode {
  parent: CohortNode | undefined;
  /** The node's nominal quota, and all that its children lend. */
  readonly subtreeQuota: FlavorResourceQuantities;

  /** `height` is 0 for a queue, and for a cohort one more than its highest child's. */
  constructor(
    readonly name: string,
    readonly quotas: ResourceQuotas,
    readonly height = 0,
    lentByChildren: readonly FlavorResourceQuantities[] = [],
  ) {
    this.subtreeQuota = lentByChildren.reduce(
      (total: MutableQuantities, lent) => addQuantities(total, lent),
      new Map(quotas.nominal),
    );
  }

  /** The nodes from the root down to this one. */
  get path(): CohortNode[] {
    return [...(this.parent?.path ?? []), this];
  }

  get root(): CohortNode {
    return this.parent?.root ?? this;
  }

  /** The quota that the node's lending limit keeps from the rest of the tree. */
  localQuota(fr: FlavorResource): bigint {
    const limit = this.quotas.lending.get(fr);
    return limit === undefined ? 0n : excess(amountAt(this.subtreeQuota, fr), limit);
  }

  /** The quota that the node offers to its parent. */
  lendable(): FlavorResourceQuantities {
    return new Map([...this.subtreeQuota].map(([fr, quota]) => [fr, quota - this.localQuota(fr)]));
  }
}

/**
 * The path to `node` from just below its lowest common ancestor with `other`. Kueue calls the first
 * its `almostLCA`.
 */
export function belowCommonAncestor(node: CohortNode, other: CohortNode): CohortNode[] {
  const shared = other.path;
  return node.path.filter((step, depth) => step !== shared[depth]);
}
