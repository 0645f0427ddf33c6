// The ways in which an attempt ends. Each is looked for in every live state.
import { elapsed, isDeleting, Job, trueCondition } from '@headway-k8s/core';
import { permanentRefusal } from '@headway-k8s/jobs';
import { isFinal, summaryOfFailure } from '../../dashboard/replies.js';
import { hasTerminated } from '../../raycluster/pods/pod-state.js';
import type { Attempt } from '../attempt/attempt.js';
import { lookUpIfActive, mayBeSubmitted } from '../attempt/job-lookup.js';
import { submissionOf } from '../attempt/submission.js';
import { isTimed } from '../attempt/unreachable.js';
import { headTroubleText, publishedWait } from '../attempt/waits.js';

export interface AttemptResult {
  readonly state: 'Complete' | 'Failed';
  readonly reason?: string;
  readonly message: string | undefined;
  /** Stands for a message that quotes Ray, in the attempt's Event. */
  readonly summary?: string;
  /** Set when the job is given up, though Ray has not said that it failed. */
  readonly jobStatus?: 'FAILED';
  /** No further attempt follows, whatever `backoffLimit` allows. */
  readonly isLast?: boolean;
  /** Set if it follows from a missing object, so the RayJob is read again before it is stored. */
  readonly confirm?: boolean;
}

const GRACE_EXCEEDED = 'JobDeploymentStatusTransitionGracePeriodExceeded';
/**
 * How long a due deadline waits for Ray's last answer. It is under a second, as deadlines are kept
 * to the second.
 */
const FINAL_LOOKUP_MS = 750;

const failed = (
  reason: string,
  message: string,
  more: Partial<AttemptResult> = {},
): AttemptResult => ({
  state: 'Failed',
  reason,
  message,
  ...more,
});

const hasCluster = ({ cluster }: Attempt) => cluster !== undefined && !isDeleting(cluster);
const wasProvisioned = ({ cluster }: Attempt) =>
  trueCondition(cluster?.status?.conditions, 'RayClusterProvisioned') !== undefined;

/** Whether the time is over, and Ray has since been asked: a job that ended in time has not failed. */
function isOverdue(
  attempt: Attempt,
  since: string | undefined,
  seconds: number | undefined,
): boolean {
  const { view } = attempt;
  if (!since || !seconds || !elapsed(view, since, seconds)) return false;
  const due = Date.parse(since) + seconds * 1000;
  if (lookUpIfActive(attempt)?.state === 'unanswered') return false;
  const hasAnswered = lookUpIfActive(attempt, due)?.state !== 'unanswered';
  const { state } = lookUpIfActive(attempt) ?? {};
  const hasEnded = state === 'ended' || isFinal(attempt.status.jobStatus);
  return !hasEnded && (hasAnswered || view.reached(due + FINAL_LOOKUP_MS));
}

/**
 * Ends the attempt with Ray's result. A submitter that still runs gets some time to copy the last
 * of the log.
 */
export function rayHasEnded(attempt: Attempt): AttemptResult | undefined {
  const { status, spec, submitter, head, view, settings } = attempt;
  const { jobStatus, message: stored, rayJobInfo } = status;
  const report = lookUpIfActive(attempt)?.job ?? {
    status: jobStatus,
    message: stored,
    ...rayJobInfo,
  };
  if (!isFinal(report.status)) return undefined;
  const { message } = report;
  const result: AttemptResult =
    report.status === 'FAILED'
      ? { state: 'Failed', reason: 'AppFailed', message, summary: summaryOfFailure(message) }
      : { state: 'Complete', message };
  const isCopying = submitter && !submitter.exit && head.run && hasCluster(attempt);
  if (!isCopying || spec.suspend || elapsed(view, status.startTime, spec.activeDeadlineSeconds))
    return result;
  const seconds = settings.lingeringSubmitterSeconds;
  if (!elapsed(view, report.endTime ?? rayJobInfo?.endTime, seconds)) return undefined;
  const late = `The submitter still ran ${seconds} s after the job had ended. Ray said: ${message ?? ''}`;
  return { ...result, reason: GRACE_EXCEEDED, message: late };
}

export function clusterIsGone(attempt: Attempt): AttemptResult | undefined {
  const { cluster, clusterName, state, wasReported } = attempt;
  if ((state === 'Initializing' && !wasReported) || hasCluster(attempt)) return undefined;
  const message = `RayCluster ${clusterName} was deleted before the job had ended.`;
  return failed('AppFailed', message, {
    jobStatus: wasReported ? 'FAILED' : undefined,
    confirm: !cluster,
  });
}

function howLost(attempt: Attempt): string | undefined {
  const { head, status, wasReported, mode, state } = attempt;
  const lookup = lookUpIfActive(attempt);
  const startTime = status.rayJobInfo?.startTime;
  if (!lookup || lookup.state === 'unanswered') return undefined;
  if (wasReported && lookup.state === 'notFound')
    return 'Ray no longer knows the job: its head has restarted';
  if (lookup.job?.startTime && startTime && lookup.job.startTime !== startTime)
    return 'Ray forgot the job when its head restarted, and it was submitted again';
  if (lookup.state === 'ended') return undefined;
  // The job may still finish while its head terminates.
  if (lookup.state === 'running' && head.pod && !hasTerminated(head.pod, attempt.cluster))
    return undefined;

  const name = head.pod ? `the head Pod ${head.pod.metadata.name}` : 'the head Pod';
  // A head with a sidecar is not replaced, or the job would be submitted again.
  if (
    mode === 'SidecarMode' &&
    !head.run &&
    (wasProvisioned(attempt) || wasReported || state === 'Running')
  )
    return `Ray has stopped in ${name}`;
  if (head.faultTolerant) return undefined;
  if (wasReported && !head.run)
    return `Ray has stopped in ${name}, and the cluster has no fault tolerance`;
  const submittedTo = submissionOf(attempt)?.head;
  const isAnother =
    lookup.state === 'notFound' && submittedTo && head.run && submittedTo !== head.run.id;
  return isAnother ? 'The head restarted while the job was being submitted' : undefined;
}

/** A job runs once in an attempt, so one that Ray has lost is not submitted again. */
export function jobIsLost(attempt: Attempt): AttemptResult | undefined {
  const how = howLost(attempt);
  const more = {
    jobStatus: attempt.wasReported ? 'FAILED' : undefined,
    confirm: !attempt.head.pod,
  } as const;
  return how
    ? failed('AppFailed', `${how}. The attempt is lost.${headTroubleText(attempt)}`, more)
    : undefined;
}

/** Fails a SidecarMode attempt whose head is gone, as that head is never created again. */
export function sidecarHeadIsGone(attempt: Attempt): AttemptResult | undefined {
  const { mode, head } = attempt;
  if (mode !== 'SidecarMode' || head.pod || !wasProvisioned(attempt) || mayBeSubmitted(attempt))
    return undefined;
  return failed('AppFailed', 'The head Pod, which holds the submitter, is gone.', {
    confirm: true,
  });
}

export function submitterHasEnded(attempt: Attempt): AttemptResult | undefined {
  const { submitter: { exit, job } = {}, wasReported, jobId, settings } = attempt;
  const lookup = exit && lookUpIfActive(attempt);
  if (!lookup) return undefined;
  const what = `The submitter ${exit.description}`;
  if (lookup.state === 'notFound')
    return failed(
      exit.failed ? 'SubmissionFailed' : 'AppFailed',
      `${what}, and Ray has no job ${jobId}.`,
    );
  if (lookup.state === 'error' && exit.failed && !wasReported)
    return failed(
      'SubmissionFailed',
      `${what}, and Ray cannot be asked about the job: ${lookup.error}.${headTroubleText(attempt)}`,
    );

  // Any other submitter's job is followed to its end, whatever became of the submitter.
  const seconds =
    job && !exit.failed && lookup.state === 'running' ? settings.earlySubmitterSeconds : undefined;
  if (!isOverdue(attempt, exit.at, seconds)) return undefined;
  const message = `The RayJob submitter finished at ${exit.at ?? ''} but the ray job did not reach terminal state within ${seconds ?? 0}s`;
  return failed(GRACE_EXCEEDED, message, { jobStatus: 'FAILED' });
}

export function deadlineHasPassed(attempt: Attempt): AttemptResult | undefined {
  const { startTime } = attempt.status;
  const { activeDeadlineSeconds: seconds } = attempt.spec;
  if (!isOverdue(attempt, startTime, seconds)) return undefined;
  const message = `The RayJob has passed the activeDeadlineSeconds. StartTime: ${startTime ?? ''}. ActiveDeadlineSeconds: ${seconds ?? 0}`;
  return failed('DeadlineExceeded', message, { isLast: true });
}

export function startIsOverdue(attempt: Attempt): AttemptResult | undefined {
  const { startTime } = attempt.status;
  const { preRunningDeadlineSeconds: seconds } = attempt.spec;
  if (attempt.state === 'Running' || !isOverdue(attempt, startTime, seconds)) return undefined;
  // A sidecar submits before the workers are ready, so Ray may run a job that is still Initializing.
  const inRay = lookUpIfActive(attempt)?.job?.status ?? attempt.status.jobStatus;
  if (inRay === 'RUNNING') return undefined;
  const message = `The RayJob has passed the preRunningDeadlineSeconds. StartTime: ${startTime ?? ''}. PreRunningDeadlineSeconds: ${seconds ?? 0}`;
  return failed('PreRunningDeadlineExceeded', message);
}

export function dashboardTimedOut(attempt: Attempt): AttemptResult | undefined {
  const since = attempt.status.jobStatusCheckFailureStartTime;
  const seconds = attempt.settings.statusCheckSeconds;
  const lookup = lookUpIfActive(attempt);
  if (lookup?.state !== 'error' || !isTimed(attempt, lookup)) return undefined;
  if (!isOverdue(attempt, since, seconds)) return undefined;
  const message = `Ray's dashboard has not answered since ${since ?? ''}, for over ${seconds} s: ${lookup.error}.${headTroubleText(attempt)}`;
  return failed('JobStatusCheckTimeoutExceeded', message, { isLast: true });
}

export function submissionIsRefused(attempt: Attempt): AttemptResult | undefined {
  const { job, view, wasReported, settings } = attempt;
  const refusal = wasReported ? undefined : permanentRefusal(view, Job, job.metadata);
  if (refusal && attempt.state === 'Running')
    return failed('SubmissionFailed', `The submitter cannot be created: ${refusal.message}`);
  const { at } = submissionOf(attempt) ?? {};
  const seconds = settings.statusCheckSeconds;
  if (lookUpIfActive(attempt)?.state !== 'notFound' || !isOverdue(attempt, at, seconds))
    return undefined;
  // The time also passes while the operator is down. Only a wait shows that it has been trying.
  const wait = publishedWait(attempt);
  if (wait?.reason !== 'FailedToSubmit' && wait?.reason !== 'JobNotSubmitted') return undefined;
  return failed('SubmissionFailed', `Ray has not taken the job in ${seconds} s: ${wait.message}`);
}
