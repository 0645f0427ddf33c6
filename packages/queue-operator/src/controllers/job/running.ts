// A job that is not suspended runs on, or is stopped.
import type { Workload } from '@headway-k8s/api';
import { isDeleting, patch, progressing, type Outcome, type View } from '@headway-k8s/core';
import {
  attemptOf,
  evictionOf,
  mayRun,
  setSuspended,
  templateAt,
  waitingForFix,
} from '@headway-k8s/jobs';
import { partialCount } from '../../integrations/pod-sets/inject.js';
import { ADDED_ANNOTATION, wasStartedUnder } from '../../integrations/pod-sets/start-record.js';
import { isReady, waitingToRun } from '../../integrations/pods.js';
import { reportPodsReady } from '../../model/workload/transitions.js';
import { deleteWorkload, syncFromJob, type JobDecision, type QueuedJobContext } from './context.js';

function outcomeOfPods(
  { jobKind, job }: QueuedJobContext,
  workload: Workload,
  ready: boolean,
  view: View,
): Outcome {
  // A ready job's Pods are still checked, as Pods that succeeded count as ready while later ones
  // may be stuck. The exception is a job that Kueue started, whose Pods lack the label that finds
  // them.
  const isUnlabelled = job.metadata.annotations?.[ADDED_ANNOTATION] === undefined;
  if (jobKind.operator || (ready && isUnlabelled)) return progressing;
  const outcome = waitingToRun(job, view);
  const attempt = attemptOf(workload);
  if (outcome.state !== 'waiting' || attempt === 1) return outcome;
  return { ...outcome, message: `Attempt ${attempt}: ${outcome.message}` };
}

function keepRunning(context: QueuedJobContext, workload: Workload, view: View): JobDecision {
  const { errors, workloads, settings } = context;
  const ready = isReady(context, view);
  const { writes: syncWrites, wait } = syncFromJob(context, workload, view);
  const writes = [
    ...(settings.waitForPodsReady ? reportPodsReady(workload, ready, view.now()) : []),
    ...workloads.filter((other) => other !== workload).flatMap(deleteWorkload),
    ...syncWrites,
  ];
  // A job that became invalid after admission is reported but not stopped, which would lose its
  // work.
  if (errors.length > 0) return { outcome: waitingForFix('InvalidJob', errors), writes };
  if (wait) return { outcome: { state: 'waiting', ...wait }, writes };
  return { outcome: outcomeOfPods(context, workload, ready, view), writes };
}

/** Suspends the job. The patch changes nothing else, so that nothing else can get it refused. */
function stop({ jobKind, job }: QueuedJobContext, message: string): JobDecision {
  const suspend = patch(jobKind.kind, job, (draft) => setSuspended(jobKind, draft, true), {
    announce: [{ type: 'Normal', reason: 'Stopped', message }],
    refusedAs: 'FailedToStop',
  });
  return { outcome: progressing, writes: [suspend] };
}

/** A job that someone else resumed has none of its flavors' node selectors, and so must not run. */
function wasStartedByQueue({ jobKind, job }: QueuedJobContext, workload: Workload): boolean {
  return (
    job.metadata.annotations?.[ADDED_ANNOTATION] !== undefined ||
    jobKind.podSets(job).every((source) => wasStartedUnder(templateAt(job, source), workload))
  );
}

export function decideRunning(context: QueuedJobContext, view: View): JobDecision {
  const { jobKind, job, workloads, current } = context;
  if (!current) {
    const isLost = workloads.every(isDeleting);
    return stop(
      context,
      isLost ? 'Its Workload is deleted or missing.' : 'It no longer matches its Workload.',
    );
  }
  if (!mayRun(current)) {
    return stop(context, evictionOf(current)?.message ?? 'Its Workload is not admitted.');
  }
  if (!wasStartedByQueue(context, current)) return stop(context, 'Only its queue may resume it.');
  const isOversized = jobKind
    .podSets(job)
    .some((source) => source.count > (partialCount(current, source) ?? Infinity));
  if (isOversized) return stop(context, 'It runs more Pods than it was granted.');
  return keepRunning(context, current, view);
}
