// A job that is not suspended runs on, or is stopped.
import type { Workload } from '@headway-k8s/api';
import {
  describeFieldErrors,
  isDeleting,
  patch,
  progressing,
  waiting,
  type Decision,
  type KubeObject,
  type Outcome,
  type View,
} from '@headway-k8s/core';
import { attemptOf, evictionOf, mayRun, setSuspended, templateAt } from '@headway-k8s/jobs';
import { partialCount } from '../../integrations/pod-sets/inject.js';
import { ADDED_ANNOTATION, wasStartedUnder } from '../../integrations/pod-sets/start-record.js';
import { isReady, waitingToRun } from '../../integrations/readiness.js';
import { reportPodsReady } from '../../model/workload/transitions.js';
import { discard, followJob, type Situation } from './context.js';

type Plan = Decision<KubeObject>;

function outcomeOfPods(
  { jobKind, job }: Situation,
  workload: Workload,
  ready: boolean,
  view: View,
): Outcome {
  // Pods that succeeded count as ready, so later ones may still be stuck. Those of a job that Kueue
  // started lack the label that finds them.
  const isUnlabelled = job.metadata.annotations?.[ADDED_ANNOTATION] === undefined;
  if (jobKind.operator || (ready && isUnlabelled)) return progressing;
  const outcome = waitingToRun(job, view);
  const attempt = attemptOf(workload);
  if (outcome.state !== 'waiting' || attempt === 1) return outcome;
  return { ...outcome, message: `Attempt ${attempt}: ${outcome.message}` };
}

function keepRunning(situation: Situation, workload: Workload, view: View): Plan {
  const { errors, workloads, settings } = situation;
  const ready = isReady(situation, view);
  const { writes: following, obstacle } = followJob(situation, workload, view);
  const writes = [
    ...(settings.waitForPodsReady ? reportPodsReady(workload, ready, view.now()) : []),
    ...workloads.filter((other) => other !== workload).flatMap(discard),
    ...following,
  ];
  // What went wrong after admission is said, but is no reason to throw the work away.
  if (errors.length > 0)
    return { outcome: waiting('InvalidJob', describeFieldErrors(errors)), writes };
  if (obstacle) return { outcome: { state: 'waiting', ...obstacle }, writes };
  return { outcome: outcomeOfPods(situation, workload, ready, view), writes };
}

/** The patch holds nothing else, so that nothing else can get it refused. */
function stop({ jobKind, job }: Situation, message: string): Plan {
  const suspend = patch(jobKind.kind, job, (draft) => setSuspended(jobKind, draft, true), {
    announce: [{ type: 'Normal', reason: 'Stopped', message }],
    refusedAs: 'FailedToStop',
  });
  return { outcome: progressing, writes: [suspend] };
}

/** One that someone else resumed has none of its flavors' selectors. */
function wasStartedByQueue({ jobKind, job }: Situation, workload: Workload): boolean {
  return (
    job.metadata.annotations?.[ADDED_ANNOTATION] !== undefined ||
    jobKind.podSets(job).every((source) => wasStartedUnder(templateAt(job, source), workload))
  );
}

export function decideRunning(situation: Situation, view: View): Plan {
  const { jobKind, job, workloads, current } = situation;
  if (!current) {
    const isLost = workloads.every(isDeleting);
    return stop(
      situation,
      isLost ? 'Its Workload is deleted or missing.' : 'It no longer matches its Workload.',
    );
  }
  if (!mayRun(current)) {
    return stop(situation, evictionOf(current)?.message ?? 'Its Workload is not admitted.');
  }
  if (!wasStartedByQueue(situation, current))
    return stop(situation, 'Only its queue may resume it.');
  const isOversized = jobKind
    .podSets(job)
    .some((source) => source.count > (partialCount(current, source) ?? Infinity));
  if (isOversized) return stop(situation, 'It runs more Pods than it was granted.');
  return keepRunning(situation, current, view);
}
