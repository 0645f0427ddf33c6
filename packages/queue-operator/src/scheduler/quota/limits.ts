import { ONE, parseQuantity, roundUp } from '@headway-k8s/core';
import { oncePerSpec } from '../../model/queues/by-spec.js';
import type { QuotaSpec } from '../../model/queues/spec.js';
import { cellOf, type Cell, type Charge } from './flavor-resource.js';

/** A cell without a limit has no entry among the limits. */
export interface Limits {
  readonly nominal: Charge;
  readonly borrowing: Charge;
  readonly lending: Charge;
  readonly weight: bigint;
}

/** An invalid queue still has a place in its tree, where a bad quantity counts as none. */
function atLeastZero(value: string | number): bigint {
  const quantity = parseQuantity(value) ?? 0n;
  return quantity > 0n ? quantity : 0n;
}

function readLimits({ resourceGroups = [], fairSharing }: QuotaSpec = {}): Limits {
  const read = (field: 'nominalQuota' | 'borrowingLimit' | 'lendingLimit') => {
    const amounts = new Map<Cell, bigint>();
    for (const flavor of resourceGroups.flatMap((group) => group.flavors)) {
      for (const { name, [field]: value } of flavor.resources) {
        if (value === undefined) continue;
        amounts.set(cellOf(flavor.name, name), roundUp(name, atLeastZero(value)));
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

export const limitsOf = oncePerSpec(readLimits);
