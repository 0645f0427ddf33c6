// What node-problem-detector and its like report of a Node.
import type { NodeHistory } from '@headway-k8s/api';
import type { Node } from '@headway-k8s/core';

export type Problem = NonNullable<NonNullable<NodeHistory['status']>['problems']>[number];

/** `known` has condition types and taint keys. A condition that is bad when false is `Type=False`. */
export function problemsOf({ spec, status }: Node, known: readonly string[]): Problem[] {
  const conditions = (status?.conditions ?? [])
    .filter(({ type, status }) => known.includes(status === 'True' ? type : `${type}=${status}`))
    .map(({ type, status, message, lastTransitionTime: since }): Problem => {
      const name = status === 'True' ? type : `${type}=${status}`;
      return { type: 'Condition', name, message, since };
    });
  const taints = (spec?.taints ?? [])
    .filter(({ key }) => known.includes(key))
    .map(({ key, value, timeAdded }): Problem => ({
      type: 'Taint',
      name: key,
      message: value,
      since: timeAdded,
    }));
  return [...conditions, ...taints];
}
