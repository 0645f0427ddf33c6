// The observed state of a RayJob's current attempt. Ray's own answer is in job-lookup.ts.
import {
  RayCluster,
  RayLabel,
  type RayJob,
  type RayJobSpec,
  type RayJobStatus,
} from '@headway-k8s/api';
import { isControlledBy } from '@headway-k8s/core';
import type { Decision, FieldError, Pod, View } from '@headway-k8s/core';
import { borrowsCluster } from '@headway-k8s/jobs';
import type { ChildNames } from '../../cluster-spec/spec.js';
import { ownSecretName } from '../../raycluster/auxiliary/auth.js';
import { headOf, NO_HEAD, type ClusterHead } from '../../raycluster/owner/head.js';
import { podsOf } from '../../raycluster/pods/pod-state.js';
import type { JobSettings } from '../../settings/job.js';
import { modeOf, readJobSpec, type SubmissionMode } from '../spec/request.js';
import { jobErrors } from '../spec/validate.js';
import { jobSubmitter, sidecarSubmitter, type Submitter } from './submitter.js';

export type JobDeploymentStatus =
  | 'New'
  | 'Initializing'
  | 'Waiting'
  | 'Running'
  | 'Retrying'
  | 'Suspending'
  | 'Suspended'
  | 'Complete'
  | 'Failed'
  | 'ValidationFailed';

export type RayJobDecision = Decision<RayJob>;

export interface Attempt {
  readonly job: RayJob;
  readonly spec: RayJobSpec;
  readonly status: RayJobStatus;
  readonly state: JobDeploymentStatus;
  readonly errors: readonly FieldError[];
  readonly mode: SubmissionMode;
  /** Both are empty until they are chosen. */
  readonly jobId: string;
  readonly clusterName: string;
  readonly ownsCluster: boolean;
  readonly cluster: RayCluster | undefined;
  readonly childNames: ChildNames;
  readonly pods: readonly Pod[];
  readonly head: ClusterHead;
  readonly submitter: Submitter | undefined;
  /** Whether Ray has ever reported the job. */
  readonly wasReported: boolean;
  readonly view: View;
  readonly settings: JobSettings;
}

/** The length of the random part of a job id and of a cluster's name. */
export const SUFFIX_LENGTH = 5;

function stateOf({ status }: RayJob): JobDeploymentStatus {
  return (status?.jobDeploymentStatus || 'New') as JobDeploymentStatus;
}

/**
 * Reads the current attempt. An edit does not apply to one under way, so its cluster takes
 * precedence over the spec.
 */
export function attemptOf(job: RayJob, view: View, settings: JobSettings): Attempt {
  const spec = readJobSpec(job.spec);
  const status = job.status ?? {};
  const { jobId = '', rayClusterName: clusterName = '' } = status;
  const where = { name: clusterName, namespace: job.metadata.namespace };
  const found = clusterName ? view.get(RayCluster, where) : undefined;
  const isOwn = found !== undefined && isControlledBy(found, job);
  const isGenerated = clusterName.slice(0, -SUFFIX_LENGTH) === `${job.metadata.name}-`;
  const ownsCluster = isOwn || (isGenerated && !borrowsCluster(spec));
  const cluster = isOwn || !ownsCluster ? found : undefined;
  const began = isOwn ? found.metadata.labels?.[RayLabel.submissionMode] : undefined;
  // A misspelt mode is treated as InteractiveMode, which submits nothing.
  const mode = modeOf(began ?? spec.submissionMode) ?? 'InteractiveMode';
  const pods = clusterName ? podsOf(view, where) : [];
  const secret = cluster && ownSecretName(view, cluster, pods, settings.cluster);
  const head = cluster ? headOf(view, cluster, pods, settings) : NO_HEAD;
  return {
    job,
    spec,
    status,
    state: stateOf(job),
    errors: jobErrors(job, spec, settings),
    mode,
    jobId,
    clusterName,
    ownsCluster,
    cluster,
    childNames: { secret },
    pods,
    head,
    submitter: mode === 'SidecarMode' ? sidecarSubmitter(head.pod) : jobSubmitter(view, job),
    wasReported: Boolean(status.jobStatus),
    view,
    settings,
  };
}
