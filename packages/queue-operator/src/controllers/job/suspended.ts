// A suspended job: its Pods stop, its templates are restored, evicted quota is released, and it
// then waits or starts.
import { QueueLabel, Workload } from '@headway-k8s/api';
import {
  blocker,
  elapsed,
  findCondition,
  isDeleting,
  patch,
  patchStatus,
  progressing,
  settled,
  waiting,
  type KubeObject,
  type Outcome,
  type View,
  type Write,
} from '@headway-k8s/core';
import {
  evictionOf,
  finishOf,
  heldAdmission,
  isAdmitted,
  isMarkedElastic,
  mayRun,
} from '@headway-k8s/jobs';
import { setAt, waitingForFix } from '@headway-k8s/jobs';
import { voidLiftings } from '../../integrations/gated/stop.js';
import { isAbandoned, podsOfJob, stopPods } from '../../integrations/job-pods.js';
import { groupOf } from '../../integrations/pod-group.js';
import { ADDED_ANNOTATION } from '../../integrations/pod-sets/start-record.js';
import { waitingToStop } from '../../integrations/pods.js';
import { adopt } from '../../integrations/prebuilt.js';
import { choosePriority } from '../../integrations/priority.js';
import { patchInto } from '../../integrations/scope.js';
import { belongsTo, createWorkload } from '../../integrations/workloads.js';
import { isWait } from '../../model/queues/active-queue.js';
import { finish, release } from '../../model/workload/transitions.js';
import { waitingForChecks, whyNoQuota } from '../../scheduler/pending/status.js';
import {
  deleteWorkload,
  syncFromJob,
  syncReclaimablePods,
  type JobDecision,
  type QueuedJobContext,
} from './context.js';
import { keepRunning } from './running.js';
import { evictIfOutdated, giveUpStart, isLateToStart, start } from './start.js';

/** How long an evicted job that has no Pods keeps its quota, for its controller to report it stopped. */
const CONFIRMATION_SECONDS = 60;

const OUT_OF_SYNC = {
  reason: 'OutOfSync',
  message:
    "The prebuilt Workload differs from its job in its Pods' number, requests or placement, or in its time limit.",
};

const RESTORING = { refusedAs: 'FailedToRestore' } as const;

/** The next write that makes the job as it was before it was started. */
function nextRestoreWrite({ jobKind, job, original }: QueuedJobContext): Write | undefined {
  const unlock = jobKind.unlockTemplates?.(job);
  if (unlock)
    return patchStatus<KubeObject & { status?: object }>(jobKind.kind, job, unlock, RESTORING);
  if (original === job) return undefined;
  return patchInto({ jobKind, job }, original, RESTORING);
}

/** Whether a Workload is evicted or deleted, and its job's Pods have not been seen ready. */
function isLosingQuotaUnstarted(workload: Workload): boolean {
  const ready = findCondition(workload.status?.conditions, 'PodsReady');
  return isAdmitted(workload) && !mayRun(workload) && (!ready || ready.reason === 'WaitForStart');
}

const EMPTY_RECORD = '{}';

function emptyRecordWrite({ jobKind, job }: QueuedJobContext): Write {
  const path = ['metadata', 'annotations', ADDED_ANNOTATION];
  return patch(jobKind.kind, job, (draft) => setAt(draft, path, EMPTY_RECORD), RESTORING);
}

function workloadToKeep(context: QueuedJobContext) {
  const { jobKind, job, desired, prebuiltName, errors, workloads, current } = context;
  const own = workloads.filter((workload) => belongsTo(workload, job));
  if (prebuiltName) return own.find(({ metadata }) => metadata.name === prebuiltName);
  if (!desired || errors.length > 0) return undefined;
  // A slice was sized by the Pods that have now stopped. The job starts again on its last Workload.
  const resized = own.find((one) => isMarkedElastic(one) && evictionOf(one) && !finishOf(one));
  if (resized) return resized;
  if (current && jobKind.restartsAfterEdit && finishOf(current)?.reason === 'Failed')
    return undefined;
  return current ?? own.find((one) => !finishOf(one) && (!heldAdmission(one) || evictionOf(one)));
}

/** Brings the job down to at most one Workload, which matches it and has no eviction pending. */
function ensureOneWorkload(
  context: QueuedJobContext,
  kept: Workload | undefined,
  view: View,
): Write[] {
  const { desired, prebuiltName, workloads, current } = context;
  return workloads.flatMap((workload) => {
    if (workload !== kept) return deleteWorkload(workload);
    if (heldAdmission(workload) && evictionOf(workload)) {
      // The scheduler takes up a released Workload at once, so it must first say what it needs.
      const isRefused = view.refusal(Workload, workload.metadata);
      const needs =
        isRefused || workload !== current ? [] : syncReclaimablePods(context, workload, view);
      return needs.length > 0 ? needs : release(workload, view.now());
    }
    if (workload === current || finishOf(workload)) return [];
    if (prebuiltName) return finish(workload, OUT_OF_SYNC, view.now());
    // Edit the Workload instead of replacing it, to keep its place in the queue and its
    // `spec.active`.
    return [patch(Workload, workload, (draft) => Object.assign((draft.spec ??= {}), desired))];
  });
}

function outcomeInQueue({ settings }: QueuedJobContext, workload: Workload, view: View): Outcome {
  const { name } = workload.metadata;
  const details = { blockers: [blocker(workload)] };
  const finished = finishOf(workload);
  if (finished) {
    const said = `Workload ${name} has finished (${finished.reason}) though the job has not. ${finished.message}`;
    return waiting('WorkloadFinished', `${said.trim()} Delete it to queue the job again.`, details);
  }
  const refusal = view.refusal(Workload, workload.metadata);
  if (refusal) {
    const message = `Workload ${name} cannot be updated: ${refusal.message}`;
    return waiting('WorkloadWriteRefused', message, details);
  }
  if (heldAdmission(workload)) return waitingForChecks(workload, view);

  const { wait } = whyNoQuota(workload, view, settings);
  if (wait.reason === 'NoQueueName') {
    return waiting(
      wait.reason,
      `Every job here must name a LocalQueue in the label ${QueueLabel.queueName}.`,
    );
  }
  const eviction = evictionOf(workload);
  // A preempted job waits like any other, but says why, as its user last saw it running.
  return wait.quiet && eviction?.reason === 'Preempted'
    ? waiting('Preempted', `${eviction.message} ${wait.message}`, details)
    : { state: 'waiting', ...details, ...wait };
}

function decideStopped(context: QueuedJobContext, isRestored: boolean, view: View): JobDecision {
  const { job, desired, prebuiltName, errors, workloads } = context;
  const kept = workloadToKeep(context);
  const cleanup = ensureOneWorkload(context, kept, view);
  if (cleanup.length > 0) {
    // Confirm with live reads, as quota is freed on seeing no Pod and the cache may be late to show
    // one.
    return { outcome: progressing, writes: cleanup, confirm: workloads.some(heldAdmission) };
  }
  if (!desired) return { outcome: settled };
  if (errors.length > 0) return { outcome: waitingForFix('InvalidJob', errors) };

  if (!kept) {
    const [leftover] = workloads;
    if (leftover) {
      const { name, finalizers = [] } = leftover.metadata;
      const message = `Its old Workload ${name} is kept by the finalizers ${finalizers.join(', ')}.`;
      return { outcome: waiting('WorkloadNotDeleted', message, { blockers: [blocker(leftover)] }) };
    }
    if (prebuiltName) return adopt(job, prebuiltName, view);
    const priority = choosePriority(context, desired.podSets, view);
    if (isWait(priority)) return { outcome: { state: 'waiting', ...priority } };
    return { outcome: progressing, writes: [createWorkload(context, desired, priority)] };
  }

  if (mayRun(kept)) {
    if (!groupOf(job)) return start(context, kept, isRestored, view);
    return evictIfOutdated(context, kept, view) ?? keepRunning(context, kept, view);
  }
  const { writes, wait } = finishOf(kept) ? {} : syncFromJob(context, kept, view);
  if (wait) return { outcome: { state: 'waiting', ...wait }, writes };
  return { outcome: outcomeInQueue(context, kept, view), writes };
}

/** An edit can make a controller ignore the suspension, so an eviction does not wait on it for ever. */
function decideUnconfirmed(context: QueuedJobContext, view: View): JobDecision {
  const { job, workloads } = context;
  const message = `The ${job.kind} is suspended, but its controller has not yet reported it stopped.`;
  const readmitted = workloads.find((one) => mayRun(one) && isLateToStart(context, one, view));
  if (readmitted) return giveUpStart(context, readmitted, message, view);
  const isOverdue = (one: Workload) =>
    elapsed(
      view,
      evictionOf(one)?.lastTransitionTime ?? one.metadata.deletionTimestamp,
      CONFIRMATION_SECONDS,
    );
  const writes = workloads
    .filter((one) => heldAdmission(one) && isOverdue(one))
    .flatMap((one) => (isDeleting(one) ? deleteWorkload(one) : release(one, view.now())));
  return {
    outcome: waiting('SuspensionNotConfirmed', message),
    writes,
    confirm: writes.length > 0,
  };
}

export function decideSuspended(context: QueuedJobContext, view: View): JobDecision {
  const { jobKind, job, scope, workloads } = context;
  const pods = podsOfJob(job, scope, view);
  if (pods.length > 0) {
    const writes = stopPods(pods.filter(isAbandoned), 'Its job is suspended.');
    return { outcome: waitingToStop(pods, view), writes };
  }
  if (jobKind.isActive(job)) return decideUnconfirmed(context, view);

  const group = groupOf(job);
  const voiding = group ? voidLiftings(group, workloads, view) : [];
  if (voiding.length > 0) return { outcome: progressing, writes: voiding };

  const restore = nextRestoreWrite(context);
  const isRefused = view.refusal(jobKind.kind, job.metadata) !== undefined;
  // A start whose reply was lost may still be stored. Any write to the job voids it, so such quota
  // is released only while the job has an empty record, which a later restore removes.
  const voidsStart = !isRefused && !group && workloads.some(isLosingQuotaUnstarted);
  if (!restore) {
    if (!voidsStart) return decideStopped(context, true, view);
    return { outcome: progressing, writes: [emptyRecordWrite(context)] };
  }
  const isVoided = voidsStart && job.metadata.annotations?.[ADDED_ANNOTATION] === EMPTY_RECORD;
  // A refused restore is tried again, but must not delay the release of quota.
  if (!isRefused && !isVoided) return { outcome: progressing, writes: [restore] };
  const plan = decideStopped(context, false, view);
  return isVoided ? plan : { ...plan, writes: [...(plan.writes ?? []), restore] };
}
