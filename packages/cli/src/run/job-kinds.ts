import { JobSet, JobSetLabel, RayJob, RayLabel, type TrainingJob } from '@headway-k8s/api';
import { TRAINING_KINDS } from '@headway-k8s/api/internal';
import {
  controllerOf,
  CustomResourceDefinition,
  Job,
  keyOf,
  Namespace,
  Pod,
  trueCondition,
  type Kind,
  type KubeObject,
} from '@headway-k8s/core';
import type { FileObject } from '../manifests/read.js';

export interface Verdict {
  readonly succeeded: boolean;
  readonly detail?: string;
}

/** What every kind of job says about itself, in the same words. */
export interface JobState {
  readonly verdict?: Verdict;
  readonly suspended?: boolean;
  readonly restarts?: number;
  readonly ttlSeconds?: number;
}

interface JobKind {
  readonly kind: Kind;
  stateOf(job: KubeObject): JobState;
}

type Conditions = readonly { type: string; status: string; reason?: string; message?: string }[];
const explained = ({ reason, message }: { reason?: string; message?: string } = {}) =>
  [reason, message].filter(Boolean).join(': ');

function verdictOf(conditions: Conditions | undefined, success: string): Verdict | undefined {
  const failed = trueCondition(conditions, 'Failed');
  if (failed) return { succeeded: false, detail: explained(failed) };
  return trueCondition(conditions, success) && { succeeded: true };
}

function rayVerdictOf({ status = {} }: RayJob): Verdict | undefined {
  const { jobDeploymentStatus: state = '', jobStatus } = status;
  if (!['Complete', 'Failed', 'ValidationFailed'].includes(state)) return undefined;
  return {
    succeeded: state === 'Complete' && jobStatus === 'SUCCEEDED',
    detail: explained(status),
  };
}

const JOB_KINDS: readonly JobKind[] = [
  {
    kind: JobSet,
    stateOf: ({ spec, status }: JobSet) => ({
      verdict: verdictOf(status?.conditions, 'Completed'),
      suspended: spec?.suspend,
      restarts: status?.restarts,
      ttlSeconds: spec?.ttlSecondsAfterFinished,
    }),
  },
  ...TRAINING_KINDS.map((kind) => ({
    kind,
    stateOf: ({ spec, status }: TrainingJob) => ({
      verdict: verdictOf(status?.conditions, 'Succeeded'),
      suspended: spec?.runPolicy?.suspend,
      ttlSeconds: spec?.runPolicy?.ttlSecondsAfterFinished,
    }),
  })),
  {
    kind: RayJob,
    stateOf: (job: RayJob) => ({
      verdict: rayVerdictOf(job),
      suspended: job.spec?.suspend,
      restarts: job.status?.failed,
    }),
  },
  {
    kind: Job,
    stateOf: ({ spec, status }: Job) => ({
      verdict: verdictOf(status?.conditions, 'Complete'),
      suspended: spec.suspend,
      ttlSeconds: spec.ttlSecondsAfterFinished,
    }),
  },
  {
    kind: Pod,
    stateOf: ({ status }: Pod) => ({
      verdict: ['Succeeded', 'Failed'].includes(status?.phase ?? '')
        ? { succeeded: status?.phase === 'Succeeded', detail: explained(status) }
        : undefined,
    }),
  },
];

export const JOB_KIND_NAMES = JOB_KINDS.map(({ kind }) => kind.kind);

function jobKindOf({ apiVersion, kind }: FileObject['object']): JobKind | undefined {
  const group = apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
  return JOB_KINDS.find((known) => known.kind.group === group && known.kind.kind === kind);
}

export function isJob({ object }: FileObject): boolean {
  return jobKindOf(object) !== undefined;
}

/** What other objects need before the server will even check them. */
export function isFoundation({ object }: FileObject): boolean {
  return [Namespace.kind, CustomResourceDefinition.kind].includes(object.kind);
}

export function stateOf(job: KubeObject): JobState {
  return jobKindOf(job)?.stateOf(job) ?? {};
}

/** The keys of the jobs that a Pod may belong to. */
export function possibleOwners(pod: Pod): (string | undefined)[] {
  const { uid, namespace = '', labels = {} } = pod.metadata;
  // A RayJob's own cluster has its name and a random suffix.
  const rayJob = labels[RayLabel.originName] ?? labels[RayLabel.cluster]?.replace(/-\w{5}$/, '');
  return [uid, controllerOf(pod)?.uid, labels[JobSetLabel.uid], rayJob && `${namespace}/${rayJob}`];
}

/** No Pod of a RayJob has its UID. */
export function ownerKey({ kind, metadata }: KubeObject): string {
  return kind === RayJob.kind ? keyOf(metadata) : metadata.uid;
}
