// The annotation that says which of a service's specs a cluster was made from. The cluster's own
// spec cannot say so, as webhooks, autoscalers and people edit it.
import type { RayCluster, RayClusterSpec, WorkerGroupSpec } from '@headway-k8s/api';
import { schemaErrors, trueCondition, type Labels } from '@headway-k8s/core';
import { clusterNamesOf } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';
import { hashOf, OUR_VERSION, specHash, VERSION } from '../../cluster-spec/spec-hash.js';
import { podSpecOf, readSpec, type GroupSpec } from '../../cluster-spec/spec.js';
import { parse } from '../../dashboard/replies.js';
import type { ValidContext } from '../state/context.js';

export const STAMP = 'ray.headway.dev/stamp';

const schema = Type.Object({
  version: Type.Literal(1),
  /**
   * The service's generation when the cluster last matched it. While that is the current one, a
   * different hash comes from a new release or a new default in the CRD, and replaces nothing.
   */
  generation: Type.Optional(Type.Integer()),
  hash: Type.String(),
  groups: Type.Integer({ minimum: 0 }),
  /** The hash of the fields that `hash` leaves out. */
  scale: Type.Optional(Type.String()),
});

export type Stamp = Static<typeof schema>;

/** The fields of a group that an edit changes in place. An autoscaler owns `size`. */
export function scaleOf(group: GroupSpec) {
  const { tolerations, schedulingGates } = podSpecOf(group);
  const { replicas, scaleStrategy, minReplicas, maxReplicas, suspend } =
    group as Partial<WorkerGroupSpec>;
  return {
    size: { replicas, scaleStrategy },
    bounds: { minReplicas, maxReplicas, suspend },
    pod: { tolerations, schedulingGates },
  };
}

export function stampFor(spec: RayClusterSpec, generation: number | undefined): Stamp {
  const { headGroupSpec, workerGroupSpecs = [] } = spec;
  const scale = hashOf([headGroupSpec, ...workerGroupSpecs].map(scaleOf));
  return { version: 1, generation, hash: specHash(spec), groups: workerGroupSpecs.length, scale };
}

export function storedStamp({ metadata }: RayCluster): Stamp | undefined {
  const value = parse(metadata.annotations?.[STAMP] ?? '');
  return schemaErrors(schema, value).length === 0 ? (value as Stamp) : undefined;
}

/**
 * The stamp of a cluster that KubeRay made, whose hash only Go can repeat. The newest cluster in the
 * status is the one that KubeRay chose for the generation that it last saw.
 */
function inferredStamp({ service, upgradeType }: ValidContext, cluster: RayCluster): Stamp {
  const { observedGeneration, conditions } = service.status ?? {};
  const wasChosen =
    cluster.metadata.name === clusterNamesOf(service).at(-1) &&
    upgradeType !== 'None' &&
    !trueCondition(conditions, 'RollbackInProgress');
  const { spec } = readSpec(cluster.spec);
  return {
    version: 1,
    generation: wasChosen ? observedGeneration : undefined,
    hash: spec ? specHash(spec) : '',
    groups: spec?.workerGroupSpecs?.length ?? 0,
  };
}

export const stampOf = (context: ValidContext, cluster: RayCluster): Stamp =>
  storedStamp(cluster) ?? inferredStamp(context, cluster);

/** KubeRay's own annotations. It sees another version in them, and so adopts the cluster as it is. */
export function handBackAnnotations({ hash, groups }: Stamp): Labels {
  return {
    'ray.io/hash-without-replicas-and-workers-to-delete': hash,
    'ray.io/num-worker-groups': String(groups),
    [VERSION]: OUR_VERSION,
  };
}
