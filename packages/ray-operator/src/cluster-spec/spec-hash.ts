// With `upgradeStrategy: Recreate`, a head that carries another spec's hash restarts the cluster.
import { createHash } from 'node:crypto';
import type { RayClusterSpec } from '@headway-k8s/api';
import { parseQuantity, type Labels, type Pod } from '@headway-k8s/core';
import type { GroupSpec } from './spec.js';
import { KUBERAY_VERSION } from './version.js';

const HASH = 'ray.io/upgrade-strategy-recreate-hash';
export const VERSION = 'ray.io/kuberay-version';
/**
 * A hash is trusted only under this version, as in KubeRay. Change it whenever the hash changes.
 */
export const OUR_VERSION = `${KUBERAY_VERSION}+headway`;

/** Leaves out what a CRD's defaults, or a trip through a Go client, may add or respell. */
function canonical(value: unknown, key: string, parent: string): unknown {
  if (parent === 'limits' || parent === 'requests') return parseQuantity(value)?.toString();
  if (value === '' || (key === 'protocol' && value === 'TCP')) return undefined;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value)
    .map(([name, item]) => [name, canonical(item, name, key)] as const)
    .filter(([, item]) => item !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.length > 0 ? entries : undefined;
}

export function hashOf(value: unknown): string {
  const text = JSON.stringify(canonical(value, '', '') ?? null);
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** A group without the fields that autoscalers and queues edit while a cluster runs. */
function withoutMutableFields(group: GroupSpec): object {
  const spec = { ...group.template.spec, tolerations: undefined, schedulingGates: undefined };
  const scale = ['replicas', 'minReplicas', 'maxReplicas', 'scaleStrategy', 'suspend'];
  const fields = Object.entries(group).filter(([field]) => !scale.includes(field));
  return { ...Object.fromEntries(fields), template: { ...group.template, spec } };
}

export function specHash({
  suspend,
  upgradeStrategy,
  headGroupSpec,
  workerGroupSpecs = [],
  ...rest
}: RayClusterSpec): string {
  const groups = [headGroupSpec, ...workerGroupSpecs].map(withoutMutableFields);
  return hashOf({ ...rest, groups });
}

export function hashAnnotations(spec: RayClusterSpec): Labels {
  return { [HASH]: specHash(spec), [VERSION]: OUR_VERSION };
}

/**
 * A head's spec hash, if this operator wrote it. Another operator's hash of the same spec would
 * differ.
 */
export function annotatedHash({ metadata: { annotations = {} } }: Pod): string | undefined {
  return annotations[VERSION] === OUR_VERSION ? annotations[HASH] : undefined;
}
