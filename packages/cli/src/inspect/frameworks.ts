// The kinds of job that Headway knows, and what differs between them.
import { JobSet, RayCluster, RayJob, type TrainingJob } from '@headway-k8s/api';
import { TRAINING_KINDS } from '@headway-k8s/api/internal';
import { Job, trueCondition, type Kind, type KubeObject } from '@headway-k8s/core';
import { isOfKind } from './pods.js';

export interface Framework {
  readonly kind: Kind;
  /** By its status, which spares reading its Pods. */
  isRunning(job: KubeObject): boolean;
}

export const FRAMEWORKS: readonly Framework[] = [
  { kind: Job, isRunning: ({ status }: Job) => !!status?.ready },
  {
    kind: JobSet,
    isRunning: ({ status }: JobSet) => !!status?.replicatedJobsStatus?.some(({ ready }) => ready),
  },
  { kind: RayJob, isRunning: ({ status }: RayJob) => status?.jobDeploymentStatus === 'Running' },
  { kind: RayCluster, isRunning: ({ status }: RayCluster) => status?.state === 'ready' },
  ...TRAINING_KINDS.map((kind) => ({
    kind,
    isRunning: ({ status }: TrainingJob) => !!trueCondition(status?.conditions, 'Running'),
  })),
];

export const frameworkOf = (object: Pick<KubeObject, 'apiVersion' | 'kind'>) =>
  FRAMEWORKS.find(({ kind }) => isOfKind(object, kind));

export interface Suspendable extends KubeObject {
  readonly spec?: { readonly suspend?: boolean; readonly runPolicy?: { suspend?: boolean } };
}

export function isSuspended({ spec }: Suspendable): boolean {
  return (spec?.suspend ?? spec?.runPolicy?.suspend) === true;
}
