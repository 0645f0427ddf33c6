// The changes of state.
import { RayJob, type RayJobStatus } from '@headway-k8s/api';
import { describeFieldErrors, progressing, settled, timestamp } from '@headway-k8s/core';
import { isFinal } from '../../dashboard/replies.js';
import { SUFFIX_LENGTH, type Attempt, type State, type Step } from '../attempt/attempt.js';
import { rayWord } from '../attempt/job-lookup.js';
import { JOB_FINALIZER } from '../spec/metadata.js';
import { selectedCluster } from '../spec/request.js';
import type { Ending } from './attempt-results.js';

const NO_ATTEMPT: RayJobStatus = {
  jobId: undefined,
  rayClusterName: undefined,
  dashboardURL: undefined,
  jobStatus: undefined,
  reason: undefined,
  message: undefined,
  rayJobInfo: undefined,
  rayClusterStatus: undefined,
  jobStatusCheckFailureStartTime: undefined,
  observedGeneration: undefined,
};

export function enter(state: State, status: RayJobStatus = {}): Step {
  return { outcome: progressing, status: { ...status, jobDeploymentStatus: state } };
}

/** The names are stored before anything is made, so a crash cannot make two of it. */
export function begin({ job, spec, view }: Attempt): Step {
  if (spec.suspend) return suspended();
  const fresh = () => `${job.metadata.name}-${view.random(SUFFIX_LENGTH)}`;
  const step = enter('Initializing', {
    ...NO_ATTEMPT,
    jobId: spec.submissionMode === 'InteractiveMode' ? undefined : spec.jobId || fresh(),
    rayClusterName: selectedCluster(spec) ?? fresh(),
    startTime: timestamp(view.now()),
  });
  return { ...step, writes: JOB_FINALIZER.add(RayJob, job) };
}

export const suspended = (): Step => ({ ...enter('Suspended', NO_ATTEMPT), outcome: settled });

/** With a generation, it is the API server's verdict, which stands until the spec changes. */
export function refuse(attempt: Attempt, message: string, observedGeneration?: number): Step {
  const isOfName = attempt.errors[0]?.field.startsWith('metadata.');
  const reason = isOfName ? 'InvalidRayJobMetadata' : 'InvalidRayJobSpec';
  return {
    ...enter('ValidationFailed', { reason: 'ValidationFailed', message, observedGeneration }),
    outcome: settled,
    announce: [{ type: 'Warning', reason, message }],
  };
}

export const refuseErrors = (attempt: Attempt): Step =>
  refuse(attempt, describeFieldErrors(attempt.errors));

/** What Ray and the cluster last said, to be kept in the RayJob's status. */
export function observed(attempt: Attempt): RayJobStatus {
  const { cluster, status, head, view } = attempt;
  const { job } = rayWord(attempt) ?? {};
  const seen = { rayClusterStatus: cluster?.status ?? status.rayClusterStatus };
  if (!job) return seen;
  const endTime = isFinal(job.status) ? (job.endTime ?? timestamp(view.now())) : undefined;
  return {
    ...seen,
    dashboardURL: status.dashboardURL || head.dashboard,
    jobStatus: job.status,
    message: job.message,
    rayJobInfo: { startTime: job.startTime, endTime },
    jobStatusCheckFailureStartTime: undefined,
  };
}

export function end(attempt: Attempt, ending: Ending): Step {
  const { spec, status, ownsCluster, mode, view } = attempt;
  const { state, reason, message, isLast, confirm } = ending;
  const last = observed(attempt);
  const jobStatus = ending.jobStatus ?? last.jobStatus ?? status.jobStatus;
  const failed = (status.failed ?? 0) + Number(state === 'Failed');
  const succeeded =
    (status.succeeded ?? 0) + Number(state === 'Complete' && jobStatus === 'SUCCEEDED');
  const mayRetry = ownsCluster && mode !== 'InteractiveMode' && !isLast;
  const retries = state === 'Failed' && mayRetry && failed <= (spec.backoffLimit ?? 0);
  const endTime = retries ? undefined : timestamp(view.now());
  const step = enter(retries ? 'Retrying' : state, {
    ...last,
    jobStatus,
    reason,
    message,
    failed,
    succeeded,
    endTime,
  });
  if (state === 'Complete') return step;

  // A retry clears the status, so this Event is then the only record of the cause.
  const [firstLine] = (message ?? '').split('\n');
  const account = `Attempt ${failed} failed${retries ? ', and another follows' : ''}: ${firstLine ?? ''}`;
  return {
    ...step,
    confirm,
    announce: [{ type: 'Warning', reason: reason ?? state, message: account }],
  };
}
