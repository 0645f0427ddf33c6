// A job that is not suspended runs on, or is stopped.
import type { Workload } from '@headway-k8s/api';
import {
  blocker,
  isDeleting,
  patch,
  progressing,
  publishedWaits,
  waiting,
  type Outcome,
  type View,
} from '@headway-k8s/core';
import {
  attemptOf,
  evictionOf,
  mayRun,
  otherManagerOf,
  setSuspended,
  templateAt,
  valueAt,
  waitingForFix,
  heldAdmission,
} from '@headway-k8s/jobs';
import { isElastic } from '../../integrations/elastic.js';
import { deleteStarted } from '../../integrations/gated/stop.js';
import { groupOf } from '../../integrations/pod-group.js';
import { podsOfJob } from '../../integrations/job-pods.js';
import { partialCount } from '../../integrations/pod-sets/inject.js';
import { ADDED_ANNOTATION, wasStartedUnder } from '../../integrations/pod-sets/start-record.js';
import { isReady, waitingToRun, waitingToStop } from '../../integrations/pods.js';
import { reportPodsReady } from '../../model/workload/transitions.js';
import { deleteWorkload, syncFromJob, type JobDecision, type QueuedJobContext } from './context.js';
import { liftGates, type Lifting } from './gates.js';
import { waitingForReplacements } from './pod-groups.js';
import { resize } from './slices.js';
import { giveUpStart, isLateToStart } from './start.js';

function outcomeOfPods(
  context: QueuedJobContext,
  workload: Workload,
  ready: boolean,
  view: View,
): Outcome {
  const { jobKind, job, scope } = context;
  // A ready job's Pods are still checked, as Pods that succeeded count as ready while later ones
  // may be stuck. The exceptions may have no Pod with the label that finds them: a job that Kueue
  // started, and one that another controller runs.
  const isElsewhere = otherManagerOf(jobKind, job) !== undefined;
  const isUnlabelled = isElsewhere || job.metadata.annotations?.[ADDED_ANNOTATION] === undefined;
  if ((jobKind.operator && !isElsewhere) || (ready && isUnlabelled)) return progressing;
  const outcome = waitingToRun(context, scope, view);
  const attempt = attemptOf(workload);
  if (outcome.state !== 'waiting' || attempt === 1) return outcome;
  return { ...outcome, message: `Attempt ${attempt}: ${outcome.message}` };
}

/** Why no controller is going to make a job's Pods, if that is plain. */
function whyNeverRun({ jobKind, job }: QueuedJobContext): string | undefined {
  const manager = otherManagerOf(jobKind, job);
  if (manager && Object.keys(valueAt(job, ['status']) ?? {}).length === 0) {
    return `${manager}, which its managedBy names, has not acted on it.`;
  }
  return publishedWaits(job, { notes: false }).find(
    ({ operator, reason }) => operator === jobKind.operator && reason.startsWith('Invalid'),
  )?.message;
}

function waitingForMisfit({ misfits: [first] }: Lifting, workload: Workload): Outcome | undefined {
  const message = `Pod ${first?.pod.metadata.name ?? ''} stays gated, as it ${first?.why ?? ''}.`;
  return first && waiting('PodsExceedWorkload', message, { blockers: [blocker(workload)] });
}

/** Also for a gated job that is admitted and has no Pod past its gate yet, which this starts. */
export function keepRunning(
  context: QueuedJobContext,
  workload: Workload,
  view: View,
): JobDecision {
  const { job, errors, workloads, scope, settings } = context;
  const group = groupOf(job);
  const ready = isReady(context, scope, view);
  const why = !ready && whyNeverRun(context);
  if (why && isLateToStart(context, workload, view) && podsOfJob(job, scope, view).length === 0) {
    return giveUpStart(context, workload, why, view);
  }
  const resizing = isElastic(context) ? resize(context, workload, view) : undefined;
  const isPlaced = heldAdmission(workload)?.podSetAssignments.some((one) => one.topologyAssignment);
  const lifting = (group ?? resizing ?? isPlaced) ? liftGates(context, workload, view) : undefined;
  const { writes: syncWrites, wait } = syncFromJob(context, workload, view);
  const isStale = (other: Workload) => other !== workload && !resizing?.kept.includes(other);
  const reporting = settings.waitForPodsReady ? reportPodsReady(workload, ready, view.now()) : [];
  const writes = [
    ...(resizing?.writes.length
      ? resizing.writes
      : [...reporting, ...syncWrites, ...(lifting?.writes ?? [])]),
    ...workloads.filter(isStale).flatMap(deleteWorkload),
  ];
  // A job that became invalid after admission is reported but not stopped, which would lose its
  // work.
  if (errors.length > 0) return { outcome: waitingForFix('InvalidJob', errors), writes };
  if (wait) return { outcome: { state: 'waiting', ...wait }, writes };
  if (lifting?.writes.length) return { outcome: progressing, writes };
  const ofPods = outcomeOfPods(context, workload, ready, view);
  const outcome =
    (lifting && waitingForMisfit(lifting, workload)) ??
    (group && waitingForReplacements(group, workload)) ??
    (ofPods.state === 'waiting' ? ofPods : (resizing?.outcome ?? ofPods));
  return { outcome, writes };
}

/** Suspends the job. The patch changes nothing else, so that nothing else can get it refused. */
function stop(
  { jobKind, job, current, scope }: QueuedJobContext,
  message: string,
  view: View,
): JobDecision {
  const group = groupOf(job);
  if (group) {
    const writes = deleteStarted(group, current && evictionOf(current)?.reason, message, view);
    // Confirm if there is no Workload, as the cache may be late to show one and a deletion is final.
    return {
      outcome: waitingToStop(podsOfJob(job, scope, view), view),
      writes,
      confirm: writes.length > 0 && !(current && evictionOf(current)),
    };
  }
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

/** The job's own size is compared, as the record of what it was before can be forged. */
function isOversized({ jobKind, job, original }: QueuedJobContext, workload: Workload): boolean {
  const described = jobKind.podSets(original);
  return jobKind
    .podSets(job)
    .some(
      (source, i) => source.count > (partialCount(workload, source) ?? described[i]?.count ?? 0),
    );
}

function whyStop(context: QueuedJobContext, current: Workload): string | undefined {
  if (!mayRun(current)) return evictionOf(current)?.message ?? 'Its Workload is not admitted.';
  if (groupOf(context.job)) return undefined;
  if (!wasStartedByQueue(context, current)) return 'Only its queue may resume it.';
  if (!isElastic(context) && isOversized(context, current))
    return 'It runs more Pods than it was granted.';
  return context.jobKind.whyOverQuota?.(context.job);
}

export function decideRunning(context: QueuedJobContext, view: View): JobDecision {
  const { workloads, current } = context;
  if (!current) {
    const isLost = workloads.every(isDeleting);
    return stop(
      context,
      isLost ? 'Its Workload is deleted or missing.' : 'It no longer matches its Workload.',
      view,
    );
  }
  const why = whyStop(context, current);
  return why ? stop(context, why, view) : keepRunning(context, current, view);
}
