// The changes of state.
import { RayJob, type RayJobStatus } from '@headway-k8s/api';
import { describeFieldErrors, progressing, settled, timestamp } from '@headway-k8s/core';
import { isFinal } from '../../dashboard/replies.js';
import {
  SUFFIX_LENGTH,
  type Attempt,
  type JobDeploymentStatus,
  type RayJobDecision,
} from '../attempt/attempt.js';
import { lookUpIfActive } from '../attempt/job-lookup.js';
import { JOB_FINALIZER } from '../spec/metadata.js';
import { selectedCluster } from '../spec/request.js';
import type { AttemptResult } from './attempt-results.js';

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

export function enter(state: JobDeploymentStatus, status: RayJobStatus = {}): RayJobDecision {
  return { outcome: progressing, status: { ...status, jobDeploymentStatus: state } };
}

/**
 * Starts an attempt. Its names are stored before any child is created, so a crash cannot lead to
 * two of one.
 */
export function begin({ job, spec, view }: Attempt): RayJobDecision {
  if (spec.suspend) return suspended();
  const fresh = () => `${job.metadata.name}-${view.random(SUFFIX_LENGTH)}`;
  const decision = enter('Initializing', {
    ...NO_ATTEMPT,
    jobId: spec.submissionMode === 'InteractiveMode' ? undefined : spec.jobId || fresh(),
    rayClusterName: selectedCluster(spec) ?? fresh(),
    startTime: timestamp(view.now()),
  });
  return { ...decision, writes: JOB_FINALIZER.add(RayJob, job) };
}

export const suspended = (): RayJobDecision => ({
  ...enter('Suspended', NO_ATTEMPT),
  outcome: settled,
});

/**
 * Enters ValidationFailed. `observedGeneration` is given for the API server's refusal, which stands
 * until the spec changes.
 */
export function refuse(
  attempt: Attempt,
  message: string,
  observedGeneration?: number,
): RayJobDecision {
  const isOfName = attempt.errors[0]?.field.startsWith('metadata.');
  const reason = isOfName ? 'InvalidRayJobMetadata' : 'InvalidRayJobSpec';
  return {
    ...enter('ValidationFailed', { reason: 'ValidationFailed', message, observedGeneration }),
    outcome: settled,
    announce: [{ type: 'Warning', reason, message }],
  };
}

export const refuseErrors = (attempt: Attempt): RayJobDecision =>
  refuse(attempt, describeFieldErrors(attempt.errors));

/** What Ray and the cluster last said, to be kept in the RayJob's status. */
export function observed(attempt: Attempt): RayJobStatus {
  const { cluster, status, head, view } = attempt;
  const { job } = lookUpIfActive(attempt) ?? {};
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

export function end(attempt: Attempt, result: AttemptResult): RayJobDecision {
  const { spec, status, ownsCluster, mode, view } = attempt;
  const { state, reason, message, isLast, confirm } = result;
  const last = observed(attempt);
  const jobStatus = result.jobStatus ?? last.jobStatus ?? status.jobStatus;
  const failed = (status.failed ?? 0) + Number(state === 'Failed');
  const succeeded =
    (status.succeeded ?? 0) + Number(state === 'Complete' && jobStatus === 'SUCCEEDED');
  const mayRetry = ownsCluster && mode !== 'InteractiveMode' && !isLast;
  const retries = state === 'Failed' && mayRetry && failed <= (spec.backoffLimit ?? 0);
  const endTime = retries ? undefined : timestamp(view.now());
  const decision = enter(retries ? 'Retrying' : state, {
    ...last,
    jobStatus,
    reason,
    message,
    failed,
    succeeded,
    endTime,
  });
  if (state === 'Complete') return decision;

  // A retry clears the status, so this Event is then the only record of the cause.
  const cause = result.summary ?? message ?? '';
  const summary = `Attempt ${failed} failed${retries ? ', and another follows' : ''}: ${cause}`;
  return {
    ...decision,
    confirm,
    announce: [{ type: 'Warning', reason: reason ?? state, message: summary }],
  };
}
