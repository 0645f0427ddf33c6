import { createHash } from 'node:crypto';
import { PodAnnotation } from '@headway-k8s/api';
import type { Container, Pod, PodSpec } from '@headway-k8s/core';

const containerShapes = (containers: readonly Container[] | undefined) =>
  containers?.map(({ ports = null, resources }) => ({
    ports,
    resources: { requests: resources?.requests ?? null },
  })) ?? null;

/**
 * Tells apart the Pods of a group that need pod sets of their own. The JSON is byte for byte what
 * Kueue hashes, so that a replacement joins a group that Kueue admitted.
 */
function roleHashOf(spec: PodSpec): string {
  const shape = {
    affinity: spec.affinity ?? null,
    containers: containerShapes(spec.containers),
    initContainers: containerShapes(spec.initContainers),
    nodeSelector: spec.nodeSelector ?? null,
    overhead: spec.overhead ?? null,
    priority: spec.priority ?? null,
    resourceClaims: spec.resourceClaims ?? null,
    resources: spec.resources && (spec.resources.requests ?? null),
    runtimeClassName: spec.runtimeClassName ?? null,
    tolerations: spec.tolerations ?? null,
    topologySpreadConstraints: spec.topologySpreadConstraints ?? null,
  };
  return createHash('sha256')
    .update(JSON.stringify({ spec: shape }))
    .digest('hex')
    .slice(0, 8);
}

export const roleOfPod = ({ metadata, spec }: Pod): string =>
  metadata.annotations?.[PodAnnotation.roleHash] ?? roleHashOf(spec);
