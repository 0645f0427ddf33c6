// KubeRay shortens a long cluster's name for some children, so two clusters may want the same one.
import { createHash } from 'node:crypto';
import { controllerOf, type Kind, type View } from '@headway-k8s/core';
import type { NamedCluster } from './names.js';

/** No name is cut to less than this, so a shorter one is whole and cannot be shared. */
const MIN_SHORTENED_LENGTH = 50;
const MAX_NAME_LENGTH = 63;

/** The name in place of `usual`, which differs for each cluster. */
export function distinctName({ metadata }: NamedCluster, usual: string): string {
  const suffix = `-${createHash('sha256').update(metadata.name).digest('hex').slice(0, 8)}`;
  return usual.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
}

/**
 * A child's name: `usual`, unless a cluster of another name holds that. A child that was given
 * another keeps it when that cluster has gone.
 */
export function childName(view: View, kind: Kind, cluster: NamedCluster, usual: string): string {
  if (usual.length < MIN_SHORTENED_LENGTH) return usual;
  const { name: own, namespace } = cluster.metadata;
  const distinct = distinctName(cluster, usual);
  if (view.get(kind, { name: distinct, namespace })) return distinct;
  const found = view.get(kind, { name: usual, namespace });
  const owner = found && controllerOf(found);
  return owner?.kind === 'RayCluster' && owner.name !== own ? distinct : usual;
}
