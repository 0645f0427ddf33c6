// Whether Pods can run on a flavor's Nodes, by taints, node selector and required affinity.
import type { Toleration } from '@headway-k8s/core';
import type { Flavor } from '../../model/queues/active-queue.js';
import type { FlavorSpec } from '../../model/queues/spec.js';
import type { NodeRequirement, PodShape } from '../../model/requests/pod-shape.js';

type FlavorTaint = NonNullable<FlavorSpec['nodeTaints']>[number];

const INTEGER = /^[+-]?\d{1,19}$/;

function satisfies({ operator, values }: Omit<NodeRequirement, 'key'>, actual: string): boolean {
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

function tolerates(
  { key, operator = '', value = '', effect }: Toleration,
  taint: FlavorTaint,
): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return satisfies({ operator: operator || 'Equal', values: [value] }, taint.value ?? '');
}

function meetsAffinity(terms: PodShape['affinity'], labels: ReadonlyMap<string, string>): boolean {
  const allows = (requirement: NodeRequirement) => {
    const value = labels.get(requirement.key);
    return value === undefined || satisfies(requirement, value);
  };
  return terms.length === 0 || terms.some((term) => term.every(allows));
}

/** Why these Pods cannot run on a flavor's Nodes. Only labels that the flavor defines count. */
export function whyIneligible(pod: PodShape, flavor: FlavorSpec): string | undefined {
  const tolerations = [...pod.tolerations, ...(flavor.tolerations ?? [])];
  const untolerated = flavor.nodeTaints?.find(
    (taint) =>
      taint.effect !== 'PreferNoSchedule' &&
      !tolerations.some((toleration) => tolerates(toleration, taint)),
  );
  if (untolerated) return `has the taint ${untolerated.key}, which is not tolerated`;

  const labels = new Map(Object.entries(flavor.nodeLabels ?? {}));
  for (const [key, wanted] of pod.nodeSelector) {
    const value = labels.get(key) ?? wanted;
    if (value !== wanted) return `has ${key}=${value}, and the nodeSelector wants ${wanted}`;
  }

  return meetsAffinity(pod.affinity, labels)
    ? undefined
    : 'does not match the required node affinity';
}

/** Whether a Node could be of all these flavors, and also meet the Pods' required affinity. */
export function canShareNodes(
  affinity: PodShape['affinity'],
  flavor: Flavor,
  others: readonly Flavor[],
): boolean {
  if (others.length === 0) return true;
  const all = [flavor, ...others].flatMap(({ spec }) => Object.entries(spec.nodeLabels ?? {}));
  const labels = new Map(all);
  return all.every(([key, value]) => labels.get(key) === value) && meetsAffinity(affinity, labels);
}
