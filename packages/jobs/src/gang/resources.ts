import {
  formatQuantity,
  podRequests,
  scaleAmounts,
  sumAmounts,
  type Amounts,
  type PodSpec,
} from '@headway-k8s/core';
import type { ResourceList } from './schedulers.js';

export interface GangMembers {
  readonly spec: PodSpec;
  readonly count: number;
}

/** How each resource is first written, so that a total can keep the user's own unit. */
export function notationsOf(members: readonly GangMembers[]): Map<string, string | number> {
  const written = members
    .flatMap(({ spec }) => spec.containers)
    .flatMap(({ resources }) => Object.entries({ ...resources?.limits, ...resources?.requests }));
  return new Map(written.toReversed());
}

/** What these Pods request together. */
export function totalOf(members: readonly GangMembers[]): Amounts {
  return sumAmounts(members.map(({ spec, count }) => scaleAmounts(podRequests(spec), count)));
}

/** What the first `minMember` of these Pods request. By default, all of them. */
export function gangResources(members: readonly GangMembers[], minMember = Infinity): ResourceList {
  let left = minMember;
  const present = members.flatMap(({ spec, count }) => {
    const taken = Math.min(count, left);
    left -= taken;
    return taken > 0 ? [{ spec, count: taken }] : [];
  });
  const notations = notationsOf(present);
  return Object.fromEntries(
    [...totalOf(present)].map(([name, total]) => [
      name,
      formatQuantity(name, total, notations.get(name)),
    ]),
  );
}
