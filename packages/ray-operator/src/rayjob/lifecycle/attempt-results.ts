// The ways in which an attempt ends. Each is looked for in every live state.
import { elapsed, isDeleting, isMalformed, Job, trueCondition } from '@headway-k8s/core';
import { isFinal } from '../../dashboard/replies.js';
import { isDead } from '../../raycluster/pods/pod-state.js';
import type { Attempt } from '../attempt/attempt.js';
import { isUnderWay, rayWord } from '../attempt/job-lookup.js';
import { submissionOf } from '../attempt/submission.js';
import { isTimed } from '../attempt/unreachable.js';
import { aboutHead, shownWait } from '../attempt/waits.js';

export interface Ending {
  readonly state: 'Complete' | 'Failed';
  readonly reason?: string;
  readonly message: string | undefined;
  /** Set when the job is given up, though Ray has not said that it failed. */
  readonly jobStatus?: 'FAILED';
  /** No further attempt follows, whatever `backoffLimit` allows. */
  readonly isLast?: boolean;
  /** It rests on something that is missing. */
  readonly confirm?: boolean;
}

const GRACE_EXCEEDED = 'JobDeploymentStatusTransitionGracePeriodExceeded';
/** A deadline is kept to the second, so a slow dashboard gets less than that for a last word. */
const LAST_WORD_MS = 750;

const failed = (reason: string, message: string, more: Partial<Ending> = {}): Ending => ({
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
  if (rayWord(attempt)?.says === 'nothing') return false;
  const hasAnswered = rayWord(attempt, due)?.says !== 'nothing';
  const { says } = rayWord(attempt) ?? {};
  const hasEnded = says === 'ended' || isFinal(attempt.status.jobStatus);
  return !hasEnded && (hasAnswered || view.reached(due + LAST_WORD_MS));
}

/** The verdict is Ray's. A submitter that still runs gets some time to copy the last of the log. */
export function rayHasEnded(attempt: Attempt): Ending | undefined {
  const { status, spec, submitter, head, view, settings } = attempt;
  const { jobStatus, message: stored, rayJobInfo } = status;
  const report = rayWord(attempt)?.job ?? { status: jobStatus, message: stored, ...rayJobInfo };
  if (!isFinal(report.status)) return undefined;
  const { message } = report;
  const verdict: Ending =
    report.status === 'FAILED'
      ? { state: 'Failed', reason: 'AppFailed', message }
      : { state: 'Complete', message };
  const isCopying = submitter && !submitter.exit && head.run && hasCluster(attempt);
  if (!isCopying || spec.suspend || elapsed(view, status.startTime, spec.activeDeadlineSeconds))
    return verdict;
  const seconds = settings.lingeringSubmitterSeconds;
  if (!elapsed(view, report.endTime ?? rayJobInfo?.endTime, seconds)) return undefined;
  const late = `The submitter still ran ${seconds} s after the job had ended. Ray said: ${message ?? ''}`;
  return { ...verdict, reason: GRACE_EXCEEDED, message: late };
}

export function clusterIsGone(attempt: Attempt): Ending | undefined {
  const { cluster, clusterName, state, wasSeen } = attempt;
  if ((state === 'Initializing' && !wasSeen) || hasCluster(attempt)) return undefined;
  const message = `RayCluster ${clusterName} was deleted before the job had ended.`;
  return failed('AppFailed', message, {
    jobStatus: wasSeen ? 'FAILED' : undefined,
    confirm: !cluster,
  });
}

function howLost(attempt: Attempt): string | undefined {
  const { head, status, wasSeen, mode, state } = attempt;
  const word = rayWord(attempt);
  const startTime = status.rayJobInfo?.startTime;
  if (!word || word.says === 'nothing') return undefined;
  if (wasSeen && word.says === 'unknown')
    return 'Ray no longer knows the job: its head has restarted';
  if (word.job?.startTime && startTime && word.job.startTime !== startTime)
    return 'Ray forgot the job when its head restarted, and it was submitted again';
  if (word.says === 'ended') return undefined;
  // A head that is terminating may yet see the job out.
  if (word.says === 'running' && head.pod && !isDead(head.pod)) return undefined;

  const name = head.pod ? `the head Pod ${head.pod.metadata.name}` : 'the head Pod';
  // A head with a sidecar is not replaced, or the job would be submitted again.
  if (
    mode === 'SidecarMode' &&
    !head.run &&
    (wasProvisioned(attempt) || wasSeen || state === 'Running')
  )
    return `Ray has stopped in ${name}`;
  if (head.remembers) return undefined;
  if (wasSeen && !head.run)
    return `Ray has stopped in ${name}, and the cluster has no fault tolerance`;
  const submittedTo = submissionOf(attempt)?.head;
  const isAnother =
    word.says === 'unknown' && submittedTo && head.run && submittedTo !== head.run.id;
  return isAnother ? 'The head restarted while the job was being submitted' : undefined;
}

/** A job runs once in an attempt, so one that Ray has lost is not submitted again. */
export function jobIsLost(attempt: Attempt): Ending | undefined {
  const how = howLost(attempt);
  const more = {
    jobStatus: attempt.wasSeen ? 'FAILED' : undefined,
    confirm: !attempt.head.pod,
  } as const;
  return how
    ? failed('AppFailed', `${how}. The attempt is lost.${aboutHead(attempt)}`, more)
    : undefined;
}

/** A sidecar's head never gets ready after this, and once it is gone it is never made again. */
export function sidecarHeadIsGone(attempt: Attempt): Ending | undefined {
  const { mode, head } = attempt;
  if (mode !== 'SidecarMode' || head.pod || !wasProvisioned(attempt) || isUnderWay(attempt))
    return undefined;
  return failed('AppFailed', 'The head Pod, which holds the submitter, is gone.', {
    confirm: true,
  });
}

export function submitterHasEnded(attempt: Attempt): Ending | undefined {
  const { submitter: { exit, job } = {}, wasSeen, jobId, settings } = attempt;
  const word = exit && rayWord(attempt);
  if (!word) return undefined;
  const what = `The submitter ${exit.account}`;
  if (word.says === 'unknown')
    return failed(
      exit.failed ? 'SubmissionFailed' : 'AppFailed',
      `${what}, and Ray has no job ${jobId}.`,
    );
  if (word.says === 'error' && exit.failed && !wasSeen)
    return failed(
      'SubmissionFailed',
      `${what}, and Ray cannot be asked about the job: ${word.error}.${aboutHead(attempt)}`,
    );

  // Any other submitter's job is followed to its end, whatever became of the submitter.
  const seconds =
    job && !exit.failed && word.says === 'running' ? settings.earlySubmitterSeconds : undefined;
  if (!isOverdue(attempt, exit.at, seconds)) return undefined;
  const message = `The RayJob submitter finished at ${exit.at ?? ''} but the ray job did not reach terminal state within ${seconds ?? 0}s`;
  return failed(GRACE_EXCEEDED, message, { jobStatus: 'FAILED' });
}

export function deadlineHasPassed(attempt: Attempt): Ending | undefined {
  const { startTime } = attempt.status;
  const { activeDeadlineSeconds: seconds } = attempt.spec;
  if (!isOverdue(attempt, startTime, seconds)) return undefined;
  const message = `The RayJob has passed the activeDeadlineSeconds. StartTime: ${startTime ?? ''}. ActiveDeadlineSeconds: ${seconds ?? 0}`;
  return failed('DeadlineExceeded', message, { isLast: true });
}

export function startIsOverdue(attempt: Attempt): Ending | undefined {
  const { startTime } = attempt.status;
  const { preRunningDeadlineSeconds: seconds } = attempt.spec;
  if (attempt.state === 'Running' || !isOverdue(attempt, startTime, seconds)) return undefined;
  const message = `The RayJob has passed the preRunningDeadlineSeconds. StartTime: ${startTime ?? ''}. PreRunningDeadlineSeconds: ${seconds ?? 0}`;
  return failed('PreRunningDeadlineExceeded', message);
}

export function dashboardIsSilent(attempt: Attempt): Ending | undefined {
  const since = attempt.status.jobStatusCheckFailureStartTime;
  const seconds = attempt.settings.statusCheckSeconds;
  const word = rayWord(attempt);
  if (word?.says !== 'error' || !isTimed(attempt, word)) return undefined;
  if (!isOverdue(attempt, since, seconds)) return undefined;
  const message = `Ray's dashboard has not answered since ${since ?? ''}, for over ${seconds} s: ${word.error}.${aboutHead(attempt)}`;
  return failed('JobStatusCheckTimeoutExceeded', message, { isLast: true });
}

export function submissionIsRefused(attempt: Attempt): Ending | undefined {
  const { job, view, wasSeen, settings } = attempt;
  const refusal = wasSeen ? undefined : view.refusal(Job, job.metadata);
  if (refusal && isMalformed(refusal) && attempt.state === 'Running')
    return failed('SubmissionFailed', `The submitter cannot be created: ${refusal.message}`);
  const { at } = submissionOf(attempt) ?? {};
  const seconds = settings.statusCheckSeconds;
  if (rayWord(attempt)?.says !== 'unknown' || !isOverdue(attempt, at, seconds)) return undefined;
  // The time also passes while the operator is down. Only a wait shows that it has been trying.
  const wait = shownWait(attempt);
  if (wait?.reason !== 'FailedToSubmit' && wait?.reason !== 'JobNotSubmitted') return undefined;
  return failed('SubmissionFailed', `Ray has not taken the job in ${seconds} s: ${wait.message}`);
}
