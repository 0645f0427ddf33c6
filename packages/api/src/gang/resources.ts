import type { PodSpec } from '@headway-k8s/core';
import { formatQuantity, parseQuantity } from '../quantities/quantity.js';
import type { Amounts } from './schedulers.js';

export interface Members {
  readonly spec: PodSpec;
  readonly count: number;
}

/** What the first `minMember` of these Pods request. A container without requests counts its limits. */
export function gangResources(members: readonly Members[], minMember: number): Amounts {
  const totals = new Map<string, bigint>();
  let left = minMember;
  for (const { spec, count } of members) {
    const taken = Math.min(count, left);
    left -= taken;
    for (const { resources: { requests = {}, limits = {} } = {} } of taken > 0
      ? spec.containers
      : []) {
      for (const [name, amount] of Object.entries(
        Object.keys(requests).length > 0 ? requests : limits,
      )) {
        totals.set(name, (totals.get(name) ?? 0n) + (parseQuantity(amount) ?? 0n) * BigInt(taken));
      }
    }
  }
  return Object.fromEntries(
    [...totals].map(([name, total]) => [name, formatQuantity(name, total)]),
  );
}
