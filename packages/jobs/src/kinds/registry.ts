import type { Kind, KubeObject } from '@headway-k8s/core';
import { appWrapperKind } from './app-wrapper.js';
import type { JobKind } from './job-kind.js';
import { batchJobKind } from './job.js';
import { jobSetKind } from './jobset.js';
import { kubeflowKinds } from './kubeflow.js';
import { rayClusterKind } from './ray-cluster.js';
import { rayJobKind } from './ray-job.js';
import { rayServiceKind } from './ray-service.js';
import { sparkApplicationKind } from './spark-application.js';
import { trainJobKind } from './train-job.js';

const RUN_BY_HEADWAY_OR_KUBERNETES = [
  batchJobKind,
  jobSetKind,
  rayJobKind,
  rayClusterKind,
  rayServiceKind,
  trainJobKind,
  ...kubeflowKinds,
];

/** The operators, the queue, the command line, the charts and Argo CD's rules all read this list. */
export const JOB_KINDS: readonly JobKind[] = [
  ...RUN_BY_HEADWAY_OR_KUBERNETES,
  appWrapperKind(RUN_BY_HEADWAY_OR_KUBERNETES),
  sparkApplicationKind,
];

/** An object, or a reference to one. */
type TypeMeta = Pick<KubeObject, 'apiVersion' | 'kind'>;

/** In any version, as Kubernetes serves one object in all the versions of its kind. */
export function isOfKind(
  object: TypeMeta | undefined,
  { group, kind }: Pick<Kind, 'group' | 'kind'>,
): boolean {
  return object?.kind === kind && object.apiVersion.replace(/\/?[^/]*$/, '') === group;
}

export function jobKindOf(
  object: TypeMeta | undefined,
  among: readonly JobKind[] = JOB_KINDS,
): JobKind | undefined {
  return among.find(
    ({ kind }) =>
      isOfKind(object, kind) && (!kind.includes || object?.apiVersion.endsWith(`/${kind.version}`)),
  );
}

/** For an object that can be read in two versions, as an MPIJob can, the one that it is of. */
export function ownVersionOf(object: KubeObject): Kind | undefined {
  return JOB_KINDS.find(({ kind }) => isOfKind(object, kind) && kind.includes?.(object))?.kind;
}

/** One of each CRD's kinds, for whatever goes by group and name alone. */
export const JOB_KINDS_BY_NAME: readonly JobKind[] = JOB_KINDS.filter(
  ({ kind }, index) =>
    index === JOB_KINDS.findIndex((one) => frameworkName(one.kind) === frameworkName(kind)),
);

/** What Kueue's `integrations.frameworks` calls a kind. */
export function frameworkName({ group, kind }: Pick<Kind, 'group' | 'kind'>): string {
  const name = kind.toLowerCase();
  return group === '' || group === 'apps' ? name : `${group}/${name}`;
}
