// A job that its RayJob has given up on must not run on in Ray.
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
import type { Attempt, Step } from '../attempt/attempt.js';
import { askRay, type Word } from '../attempt/job-lookup.js';
import { submissionOf } from '../attempt/submission.js';
import { whileAsking } from '../attempt/waits.js';
import { JOB_FINALIZER } from '../spec/metadata.js';

/** How long a deletion waits for Ray to stop the job. */
const STOP_SECONDS = 10;
/** How long a submitter may go on copying the log of a job that has been stopped. */
const LOG_SECONDS = 30;

function mayBeInRay({ job, status, jobId, cluster, head, submitter }: Attempt): boolean {
  const wasHandedOver = Boolean(status.dashboardURL) || submitter !== undefined;
  const hasHead = cluster && !isDeleting(cluster) && (head.run ?? head.remembers);
  return Boolean(
    JOB_FINALIZER.isOn(job) && jobId && !status.rayJobInfo?.endTime && wasHandedOver && hasHead,
  );
}

function stop({ settings }: Attempt, word: Word | undefined): Write[] {
  if (word?.says !== 'running') return [];
  return [act(stopAction(settings.source, word.address), { refusedAs: 'FailedToStop' })];
}

/** A deadline ends the Job and its running Pod, and keeps the Pods that have ended, with their logs. */
function endSubmitter({ submitter }: Attempt): Write[] {
  if (!submitter?.job || submitter.exit) return [];
  return [patch(Job, submitter.job, ({ spec }) => (spec.activeDeadlineSeconds = 1))];
}

const maySubmit = ({ submitter }: Attempt) => submitter !== undefined && !submitter.exit;

function notStopped({ jobId }: Attempt, word: Word) {
  const cause = word.says === 'error' ? `cannot be asked: ${word.error}` : 'has not stopped it yet';
  return waiting('RayJobNotStopped', `Job ${jobId} may still run, and Ray ${cause}.`);
}

/** After the end. The finalizer comes off once Ray is known to be done, which ends the asking. */
export function stopAbandoned(attempt: Attempt): Step {
  const { job, status, cluster, wasSeen, view, settings } = attempt;
  const word = mayBeInRay(attempt) ? askRay(attempt) : undefined;
  const hasLog = word
    ? word.says !== 'unknown' && word.says !== 'error'
    : wasSeen && (!cluster || attempt.head.run);
  const isSpared = maySubmit(attempt) && hasLog && !elapsed(view, status.endTime, LOG_SECONDS);
  const writes = [...stop(attempt, word), ...(isSpared ? [] : endSubmitter(attempt))];
  if (!word) return { outcome: settled, writes };
  if (word.says === 'nothing') return { outcome: whileAsking(attempt), writes };
  if (word.says === 'running' || word.says === 'error')
    return { outcome: notStopped(attempt, word), writes };

  // A submission that was on its way at the end has arrived or timed out by then.
  const quietAt = Date.parse(status.endTime ?? '') + settings.source.timeoutMs || 0;
  const isOver =
    word.says === 'ended' ||
    (!maySubmit(attempt) && view.reached(quietAt) && askRay(attempt, quietAt).says === 'unknown');
  return {
    outcome: isOver ? settled : progressing,
    writes: [...writes, ...(isOver ? JOB_FINALIZER.remove(RayJob, job) : [])],
  };
}

/** Ray is asked once, and then gets a few seconds. Nothing that it says or fails to say holds longer. */
export function finalize(attempt: Attempt): Step {
  const { job, ownsCluster, wasSeen, view } = attempt;
  if (!JOB_FINALIZER.isOn(job)) return { outcome: settled };
  const word = mayBeInRay(attempt) ? askRay(attempt) : undefined;
  if (word?.says === 'nothing') return { outcome: progressing };
  const mayArrive = maySubmit(attempt) || (!wasSeen && submissionOf(attempt) !== undefined);
  // Its own cluster is about to go, and takes with it whatever could not be stopped.
  const isOpen =
    word?.says === 'running' ||
    (!ownsCluster && (word?.says === 'error' || (word?.says === 'unknown' && mayArrive)));
  const stopping = stop(attempt, word);
  if (word && isOpen && !elapsed(view, job.metadata.deletionTimestamp, STOP_SECONDS))
    return { outcome: notStopped(attempt, word), writes: [...stopping, ...endSubmitter(attempt)] };
  return { outcome: settled, writes: [...stopping, ...JOB_FINALIZER.remove(RayJob, job)] };
}
