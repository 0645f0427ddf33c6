// An annotation with the state that the Pods do not show. A healthy cluster has none.
import { RayCluster } from '@headway-k8s/api';
import { ownAnnotation, patch, type Write } from '@headway-k8s/core';
import Type, { type Static } from 'typebox';

const ANNOTATION = 'ray.headway.dev/record';

const failures = Type.Object({
  /** Tries in a row whose Pods failed at their start. */
  count: Type.Integer(),
  countedAt: Type.Number(),
  /** The creation of the group's newest Pod at that time. Pods up to it are of the same try. */
  upTo: Type.Number(),
  /** How the last Pod failed, as a sentence. */
  account: Type.String(),
  /** The spec that failed. An edit may fix the cause, so it resets the count. */
  specHash: Type.String(),
});

const groupRecord = Type.Object({
  failures: Type.Optional(failures),
  /** Multi-host replicas whose Pods are still being created, as opposed to ones that have lost some. */
  forming: Type.Optional(Type.Array(Type.Object({ name: Type.String(), index: Type.Integer() }))),
});

const schema = Type.Object({
  uid: Type.String(),
  version: Type.Literal(1),
  groups: Type.Record(Type.String(), groupRecord),
});

export type StartFailures = Static<typeof failures>;
export type GroupRecord = Static<typeof groupRecord>;
/** By `head`, or `worker/<group>`. */
type GroupRecords = Readonly<Record<string, GroupRecord>>;

export function recordsOf(cluster: RayCluster): GroupRecords {
  return ownAnnotation(cluster, ANNOTATION, schema)?.groups ?? {};
}

export function storeRecords(cluster: RayCluster, records: GroupRecords): Write {
  const groups = Object.entries(records).filter(([, { failures, forming }]) => failures ?? forming);
  const value = { uid: cluster.metadata.uid, version: 1, groups: Object.fromEntries(groups) };
  return patch(RayCluster, cluster, ({ metadata }) => {
    if (groups.length > 0) (metadata.annotations ??= {})[ANNOTATION] = JSON.stringify(value);
    else if (metadata.annotations) Reflect.deleteProperty(metadata.annotations, ANNOTATION);
  });
}
