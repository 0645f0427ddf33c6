// What admission changed in a job. It is kept on the job because a Workload can be deleted by
// force, and its CRD may prune the copy of the template that it holds.
import { QueueAnnotation, QueueLabel } from '@headway-k8s/api';
import {
  parseChecked,
  type KubeObject,
  type PodTemplateSpec,
  type Toleration,
} from '@headway-k8s/core';
import Type, { type Static } from 'typebox';

/** Holds the changes to each pod set as JSON, which is a stored format. */
export const ADDED_ANNOTATION = 'headway.dev/added-by-queue';

/** This annotation and these labels are on every started template, and so are not recorded. */
export const WORKLOAD_ANNOTATION = QueueAnnotation.workload;
export const OWN_LABELS = [
  QueueLabel.podSet,
  QueueLabel.localQueueName,
  QueueLabel.clusterQueueName,
  QueueLabel.podJobUid,
];

const keys = Type.Array(Type.String());

const PodSetChanges = Type.Object({
  nodeSelector: keys,
  tolerations: Type.Array(Type.Unsafe<Toleration>(Type.Object({}))),
  labels: Type.Optional(keys),
  annotations: Type.Optional(keys),
  /** The names of scheduling gates. */
  gates: Type.Optional(keys),
  /** The job had no template here, and was given the one that its operator would have used. */
  template: Type.Optional(Type.Boolean()),
  /**
   * Set after a partial admission. `was` has the original value at each of the pod set's
   * `countPaths`.
   */
  size: Type.Optional(Type.Object({ granted: Type.Integer(), was: Type.Array(Type.Integer()) })),
});
export type PodSetChanges = Static<typeof PodSetChanges>;

const StartRecord = Type.Record(Type.String(), PodSetChanges);

export function recordOf({ metadata }: KubeObject): ReadonlyMap<string, PodSetChanges> {
  const record = parseChecked(StartRecord, metadata.annotations?.[ADDED_ANNOTATION]);
  return new Map(Object.entries(record ?? {}));
}

/**
 * Whether a template was started under this Workload. With TopologyAwareScheduling off, Kueue names
 * only the pod set.
 */
export function wasStartedUnder(template: PodTemplateSpec | undefined, workload: KubeObject) {
  const { labels, annotations } = template?.metadata ?? {};
  const named = annotations?.[WORKLOAD_ANNOTATION];
  const { name, annotations: own } = workload.metadata;
  return named
    ? [name, own?.[QueueAnnotation.sliceName]].includes(named)
    : labels?.[QueueLabel.podSet] !== undefined;
}

export function sameToleration(a: Toleration, b: Toleration): boolean {
  const spelled = ({ key = '', operator = '', value = '', effect = '' }: Toleration) =>
    [key, operator || 'Equal', value, effect].join('\n');
  return spelled(a) === spelled(b);
}
