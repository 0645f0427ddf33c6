import {
  podRequests,
  scaleAmounts,
  sumAmounts,
  writeAmounts,
  type PodSpec,
} from '@headway-k8s/core';
import type { ResourceList } from './schedulers.js';

export interface Members {
  readonly spec: PodSpec;
  readonly count: number;
}

/** What the first `minMember` of these Pods request. By default, all of them. */
export function gangResources(members: readonly Members[], minMember = Infinity): ResourceList {
  let left = minMember;
  const shares = members.flatMap(({ spec, count }) => {
    const taken = Math.min(count, left);
    left -= taken;
    return taken > 0 ? [scaleAmounts(podRequests(spec), taken)] : [];
  });
  return writeAmounts(sumAmounts(shares));
}
