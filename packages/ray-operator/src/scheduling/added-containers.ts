import type { RayClusterSpec } from '@headway-k8s/api';
import type { Container } from '@headway-k8s/core';
import { autoscalerResources } from '@headway-k8s/jobs';
import type { NodeType } from '../cluster-spec/names.js';
import { podSpecOf, type GroupSpec } from '../cluster-spec/spec.js';

/** The containers that the operator's configuration adds to every Pod of a type. */
export type Sidecars = Readonly<Record<NodeType, readonly Container[]>>;

function withContainers<Group extends GroupSpec>(group: Group, added: readonly Container[]): Group {
  const spec = podSpecOf(group);
  const containers = [...spec.containers, ...added];
  return { ...group, template: { ...group.template, spec: { ...spec, containers } } };
}

/**
 * A spec to size a gang by, with the containers that the operator adds. `wait-gcs-ready` is left
 * out, as it asks for no more than Ray does after it.
 */
export function withAddedContainers(spec: RayClusterSpec, sidecars: Sidecars): RayClusterSpec {
  const autoscaler = spec.enableInTreeAutoscaling
    ? [{ name: 'autoscaler', resources: autoscalerResources(spec) }]
    : [];
  return {
    ...spec,
    headGroupSpec: withContainers(spec.headGroupSpec, [...autoscaler, ...sidecars.head]),
    workerGroupSpecs: spec.workerGroupSpecs?.map((group) => withContainers(group, sidecars.worker)),
  };
}
