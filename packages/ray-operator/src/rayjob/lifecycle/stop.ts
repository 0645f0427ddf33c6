// Stops the job in Ray when its RayJob has ended or is deleted.
import { RayJob } from '@headway-k8s/api';
import {
  act,
  elapsed,
  isDeleting,
  Job,
  patch,
  progressing,
  settled,
  waiting,
  type Write,
} from '@headway-k8s/core';
import { stopAction } from '../../dashboard/jobs.source.js';
import type { Attempt, RayJobDecision } from '../attempt/attempt.js';
import { lookUpJob, type JobLookup } from '../attempt/job-lookup.js';
import { submissionOf } from '../attempt/submission.js';
import { stopEndedSubmitters } from '../attempt/submitter.js';
import { whileUnanswered } from '../attempt/waits.js';
import { JOB_FINALIZER } from '../spec/metadata.js';

/** How long a deletion waits for Ray to stop the job. */
const STOP_SECONDS = 10;
/** How long a submitter may go on copying the log of a job that has been stopped. */
const LOG_SECONDS = 30;

function mayBeInRay({ job, status, jobId, cluster, head, submitter }: Attempt): boolean {
  const wasSubmitted = Boolean(status.dashboardURL) || submitter !== undefined;
  const hasHead = cluster && !isDeleting(cluster) && (head.run ?? head.faultTolerant);
  return Boolean(
    JOB_FINALIZER.isOn(job) && jobId && !status.rayJobInfo?.endTime && wasSubmitted && hasHead,
  );
}

function stop({ settings }: Attempt, lookup: JobLookup | undefined): Write[] {
  if (lookup?.state !== 'running') return [];
  return [act(stopAction(settings.source, lookup.address), { refusedAs: 'FailedToStop' })];
}

/**
 * Stops the submitter by a deadline. Unlike a deletion, that keeps its ended Pods, with their logs.
 */
function endSubmitter({ job, submitter, view }: Attempt): Write[] {
  if (!submitter?.job) return [];
  if (submitter.exit) return stopEndedSubmitters(view, job, submitter.job);
  return [patch(Job, submitter.job, ({ spec }) => (spec.activeDeadlineSeconds = 1))];
}

const maySubmit = ({ submitter }: Attempt) => submitter !== undefined && !submitter.exit;

function notStopped({ jobId }: Attempt, lookup: JobLookup) {
  const cause =
    lookup.state === 'error' ? `cannot be asked: ${lookup.error}` : 'has not stopped it yet';
  return waiting('RayJobNotStopped', `Job ${jobId} may still run, and Ray ${cause}.`);
}

/**
 * Stops an ended RayJob's job in Ray. The finalizer is removed once Ray is known to be done, which
 * ends the polling.
 */
export function stopAbandoned(attempt: Attempt): RayJobDecision {
  const { job, status, cluster, wasReported, view, settings } = attempt;
  const lookup = mayBeInRay(attempt) ? lookUpJob(attempt) : undefined;
  const hasLog = lookup
    ? lookup.state !== 'notFound' && lookup.state !== 'error'
    : wasReported && (!cluster || attempt.head.run);
  const mayCopyLog = maySubmit(attempt) && hasLog && !elapsed(view, status.endTime, LOG_SECONDS);
  const writes = [...stop(attempt, lookup), ...(mayCopyLog ? [] : endSubmitter(attempt))];
  if (!lookup) return { outcome: settled, writes };
  if (lookup.state === 'unanswered') return { outcome: whileUnanswered(attempt), writes };
  if (lookup.state === 'running' || lookup.state === 'error')
    return { outcome: notStopped(attempt, lookup), writes };

  // A submission that was on its way at the end has arrived or timed out by then.
  const quietAt = Date.parse(status.endTime ?? '') + settings.source.timeoutMs || 0;
  const isOver =
    lookup.state === 'ended' ||
    (!maySubmit(attempt) &&
      view.reached(quietAt) &&
      lookUpJob(attempt, quietAt).state === 'notFound');
  return {
    outcome: isOver ? settled : progressing,
    writes: [...writes, ...(isOver ? JOB_FINALIZER.remove(RayJob, job) : [])],
  };
}

/**
 * Finalizes a deleted RayJob. Ray is asked once, and then gets a few seconds to stop the job,
 * whatever it answers.
 */
export function finalize(attempt: Attempt): RayJobDecision {
  const { job, ownsCluster, wasReported, view } = attempt;
  if (!JOB_FINALIZER.isOn(job)) return { outcome: settled };
  const lookup = mayBeInRay(attempt) ? lookUpJob(attempt) : undefined;
  if (lookup?.state === 'unanswered') return { outcome: progressing };
  const mayArrive = maySubmit(attempt) || (!wasReported && submissionOf(attempt) !== undefined);
  // A RayJob's own cluster is deleted next, which ends a job that could not be stopped.
  const isOpen =
    lookup?.state === 'running' ||
    (!ownsCluster && (lookup?.state === 'error' || (lookup?.state === 'notFound' && mayArrive)));
  const stopping = stop(attempt, lookup);
  if (lookup && isOpen && !elapsed(view, job.metadata.deletionTimestamp, STOP_SECONDS))
    return {
      outcome: notStopped(attempt, lookup),
      writes: [...stopping, ...endSubmitter(attempt)],
    };
  return { outcome: settled, writes: [...stopping, ...JOB_FINALIZER.remove(RayJob, job)] };
}
