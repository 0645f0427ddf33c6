// The scheduler's rules for taints and node affinity, for a flavor's Nodes and for a real one.
import type { Toleration } from '@headway-k8s/core';
import type { NodeRequirement } from './pod-shape.js';

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

const INTEGER = /^[+-]?\d{1,19}$/;

/** `actual` is undefined for a label that is absent. */
export function satisfies(
  { operator, values }: Omit<NodeRequirement, 'key'>,
  actual: string | undefined,
): boolean {
  if (actual === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  const [bound = ''] = values;
  switch (operator) {
    case 'Exists':
      return true;
    case 'Equal':
    case 'In':
      return values.includes(actual);
    case 'NotIn':
      return !values.includes(actual);
    case 'Gt':
      return INTEGER.test(actual) && INTEGER.test(bound) && BigInt(actual) > BigInt(bound);
    case 'Lt':
      return INTEGER.test(actual) && INTEGER.test(bound) && BigInt(actual) < BigInt(bound);
    default:
      return false;
  }
}

function tolerates({ key, operator = '', value = '', effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return satisfies({ operator: operator || 'Equal', values: [value] }, taint.value ?? '');
}

/** The first taint that keeps a Pod off. */
export function untoleratedIn(
  taints: readonly Taint[] | undefined,
  tolerations: readonly Toleration[],
) {
  return taints?.find(
    (taint) =>
      taint.effect !== 'PreferNoSchedule' &&
      !tolerations.some((toleration) => tolerates(toleration, taint)),
  );
}
