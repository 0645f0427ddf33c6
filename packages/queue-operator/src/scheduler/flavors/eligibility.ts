// Whether Pods can run on a flavor's Nodes, by taints, node selector and required affinity.
import type { Toleration } from '@headway-k8s/core';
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

  const allows = (requirement: NodeRequirement) => {
    const value = labels.get(requirement.key);
    return value === undefined || satisfies(requirement, value);
  };
  const fits = pod.affinity.length === 0 || pod.affinity.some((term) => term.every(allows));
  return fits ? undefined : 'does not match the required node affinity';
}

/** A label on which two flavors differ. No Node is of both, so no Pod may be given both. */
export function conflictingLabel(a: FlavorSpec, b: FlavorSpec): string | undefined {
  const labels = new Map(Object.entries(b.nodeLabels ?? {}));
  return Object.entries(a.nodeLabels ?? {}).find(
    ([key, value]) => (labels.get(key) ?? value) !== value,
  )?.[0];
}
