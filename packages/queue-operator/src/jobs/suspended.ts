// A suspended job comes to rest, gives back what it may not keep, and then waits or starts.
import { Workload } from '@headway-k8s/api';
import {
  blocker,
  describeFieldErrors,
  draftOf,
  elapsed,
  findCondition,
  patch,
  patchStatus,
  progressing,
  settled,
  waiting,
  type Decision,
  type KubeObject,
  type Outcome,
  type View,
  type Write,
} from '@headway-k8s/core';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { isObstacle } from '../scheduler/claim.js';
import { standingOf } from '../scheduler/standing.js';
import { followLabel, priorityOf } from '../workload/priority.js';
import { evictionOf, finishOf, heldAdmission, mayRun } from '../workload/state.js';
import { evictAndPause, release } from '../workload/transitions.js';
import { livePods, waitingToStop } from './pods.js';
import { discard, type Situation } from './situation.js';
import { applyAdmission } from './templates.js';
import { belongsTo, createWorkload } from './workloads.js';

type Plan = Omit<Decision<KubeObject>, 'writes'> & { readonly writes?: readonly Write[] };

/** How long after admission a job whose start is refused may keep others from its quota. */
const START_DEADLINE_SECONDS = 120;

/** The next write that makes the job as it was before it was started. */
function tidy({ adapter, job, original }: Situation): Write | undefined {
  const options = { refusedAs: 'FailedToRestore' };
  const unlock = adapter.unlockTemplates?.(job);
  if (unlock)
    return patchStatus<KubeObject & { status?: object }>(adapter.kind, job, unlock, options);
  if (original === job) return undefined;
  return patch(adapter.kind, job, (draft) => Object.assign(draft, original), options);
}

/** Brings the job down to at most one Workload, which matches it and is not half evicted. */
function settleWorkloads(situation: Situation, view: View): Write[] {
  const { job, wanted, errors, workloads, current } = situation;
  const isReusable = (workload: Workload) =>
    belongsTo(workload, job) &&
    !finishOf(workload) &&
    !(heldAdmission(workload) && !evictionOf(workload));
  const kept = wanted && errors.length === 0 ? (current ?? workloads.find(isReusable)) : undefined;
  return workloads.flatMap((workload) => {
    if (workload !== kept) return discard(workload);
    if (heldAdmission(workload)) return evictionOf(workload) ? release(workload, view.now()) : [];
    if (workload === current) return [];
    // Editing it keeps its place in line, and whether it is active.
    return [patch(Workload, workload, (draft) => Object.assign((draft.spec ??= {}), wanted))];
  });
}

function giveUpStart(workload: Workload, why: string, view: View): Plan {
  const cause = { reason: 'FailedToStart', message: `The job could not be started: ${why}` };
  return { outcome: progressing, writes: evictAndPause(workload, cause, view.now()) };
}

function start({ adapter, job }: Situation, workload: Workload, isTidy: boolean, view: View): Plan {
  const refusal = view.refusal(adapter.kind, job.metadata);
  const admittedAt = findCondition(workload.status?.conditions, 'Admitted')?.lastTransitionTime;
  if (refusal && elapsed(view, admittedAt, START_DEADLINE_SECONDS)) {
    return giveUpStart(workload, refusal.message, view);
  }
  if (!isTidy) return { outcome: progressing };

  const started = draftOf(job);
  const fault = applyAdmission(adapter, started, workload, view);
  if (fault) return giveUpStart(workload, `${fault}.`, view);
  adapter.setSuspended(started, false);
  const message = `Admitted by ClusterQueue ${workload.status?.admission?.clusterQueue ?? ''}.`;
  const resume = patch(adapter.kind, job, (draft) => Object.assign(draft, started), {
    announce: [{ type: 'Normal', reason: 'Started', message }],
    refusedAs: 'FailedToStart',
  });
  return { outcome: progressing, writes: [resume] };
}

function outcomeInQueue(workload: Workload, view: View): Outcome {
  const { name } = workload.metadata;
  const details = { blockers: [blocker(workload)] };
  const finished = finishOf(workload);
  if (finished) {
    const message = `Workload ${name} has finished (${finished.reason}) though the job has not. Delete it to queue the job again.`;
    return waiting('WorkloadFinished', message, details);
  }
  const refusal = view.refusal(Workload, workload.metadata);
  if (refusal) {
    return waiting(
      'WorkloadWriteRefused',
      `Workload ${name} cannot be updated: ${refusal.message}`,
      details,
    );
  }
  return { state: 'waiting', ...details, ...standingOf(workload, view, DEFAULT_SETTINGS).wait };
}

function decideAtRest(situation: Situation, isTidy: boolean, view: View): Plan {
  const { adapter, job, wanted, errors, workloads, current } = situation;
  const writes = settleWorkloads(situation, view);
  if (writes.length > 0) {
    // Quota is freed because no Pod is seen, which a cache may be late to show.
    return { outcome: progressing, writes, confirm: workloads.some(heldAdmission) };
  }
  if (!wanted) return { outcome: settled };
  if (errors.length > 0) return { outcome: waiting('InvalidJob', describeFieldErrors(errors)) };

  if (!current) {
    const [leftover] = workloads;
    if (leftover) {
      const { name, finalizers = [] } = leftover.metadata;
      const message = `Its old Workload ${name} is kept by the finalizers ${finalizers.join(', ')}.`;
      return { outcome: waiting('WorkloadNotDeleted', message, { blockers: [blocker(leftover)] }) };
    }
    const priority = priorityOf(job, wanted.podSets, view);
    if (isObstacle(priority)) return { outcome: { state: 'waiting', ...priority } };
    return { outcome: progressing, writes: [createWorkload(adapter.kind, job, wanted, priority)] };
  }

  if (mayRun(current)) return start(situation, current, isTidy, view);
  const relabel = followLabel(job, current, view);
  if (isObstacle(relabel)) return { outcome: { state: 'waiting', ...relabel } };
  return { outcome: outcomeInQueue(current, view), writes: relabel };
}

export function decideSuspended(situation: Situation, view: View): Plan {
  const { adapter, job } = situation;
  const pods = livePods(job.metadata.namespace, job.metadata.uid, view);
  if (pods.length > 0) return { outcome: waitingToStop(pods, view) };
  if (adapter.isActive(job)) {
    const message = `The ${job.kind} is suspended, but its controller has not yet reported it stopped.`;
    return { outcome: waiting('SuspensionNotConfirmed', message) };
  }

  const tidying = tidy(situation);
  if (!tidying) return decideAtRest(situation, true, view);
  // A refused restore is tried again, but holds up no release.
  if (!view.refusal(adapter.kind, job.metadata)) return { outcome: progressing, writes: [tidying] };
  const plan = decideAtRest(situation, false, view);
  return { ...plan, writes: [...(plan.writes ?? []), tidying] };
}
