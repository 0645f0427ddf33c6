// A suspended job comes to rest, gives back what it may not keep, and then waits or starts.
import { QueueLabel, Workload } from '@headway-k8s/api';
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
import { evictionOf, finishOf, heldAdmission, mayRun, setSuspended } from '@headway-k8s/jobs';
import { applyAdmission } from '../../integrations/pod-sets/inject.js';
import { livePods, waitingToStop } from '../../integrations/pods.js';
import { adopt } from '../../integrations/prebuilt.js';
import { choosePriority } from '../../integrations/priority.js';
import { belongsTo, createWorkload } from '../../integrations/workloads.js';
import { isObstacle } from '../../model/queues/active-queue.js';
import { evictAndPause, finish, release } from '../../model/workload/transitions.js';
import { waitingForChecks, whyNoQuota } from '../../scheduler/pending/waits.js';
import { discard, followJob, type Situation } from './context.js';

type Plan = Omit<Decision<KubeObject>, 'writes'> & { readonly writes?: readonly Write[] };

/** How long after admission a job whose start is refused may keep others from its quota. */
const START_DEADLINE_SECONDS = 120;

const OUT_OF_SYNC = {
  reason: 'OutOfSync',
  message:
    "The prebuilt Workload differs from its job in its Pods' number, requests or placement, or in its time limit.",
};

/** The next write that makes the job as it was before it was started. */
function tidy({ jobKind, job, original }: Situation): Write | undefined {
  const options = { refusedAs: 'FailedToRestore' } as const;
  const unlock = jobKind.unlockTemplates?.(job);
  if (unlock)
    return patchStatus<KubeObject & { status?: object }>(jobKind.kind, job, unlock, options);
  if (original === job) return undefined;
  return patch(jobKind.kind, job, (draft) => Object.assign(draft, original), options);
}

function workloadToKeep(situation: Situation) {
  const { jobKind, job, wanted, prebuiltName, errors, workloads, current } = situation;
  const own = workloads.filter((workload) => belongsTo(workload, job));
  if (prebuiltName) return own.find(({ metadata }) => metadata.name === prebuiltName);
  if (!wanted || errors.length > 0) return undefined;
  if (current && jobKind.restartsAfterEdit && finishOf(current)?.reason === 'Failed')
    return undefined;
  return current ?? own.find((one) => !finishOf(one) && (!heldAdmission(one) || evictionOf(one)));
}

/** Brings the job down to at most one Workload, which matches it and is not half evicted. */
function settleWorkloads(situation: Situation, kept: Workload | undefined, view: View): Write[] {
  const { wanted, prebuiltName, workloads, current } = situation;
  return workloads.flatMap((workload) => {
    if (workload !== kept) return discard(workload);
    if (heldAdmission(workload) && evictionOf(workload)) return release(workload, view.now());
    if (workload === current || finishOf(workload)) return [];
    if (prebuiltName) return finish(workload, OUT_OF_SYNC, view.now());
    // Editing it keeps its place in line, and whether it is active.
    return [patch(Workload, workload, (draft) => Object.assign((draft.spec ??= {}), wanted))];
  });
}

function start(situation: Situation, workload: Workload, isTidy: boolean, view: View): Plan {
  const { jobKind, job, settings } = situation;
  const giveUp = (why: string): Plan => {
    const cause = { reason: 'FailedToStart', message: `The job could not be started: ${why}` };
    return {
      outcome: progressing,
      writes: evictAndPause(workload, cause, settings.backoff, view.now()),
    };
  };
  const refusal = view.refusal(jobKind.kind, job.metadata);
  const admittedAt = findCondition(workload.status?.conditions, 'Admitted')?.lastTransitionTime;
  const timeout = settings.waitForPodsReady?.timeoutSeconds ?? Infinity;
  if (refusal && elapsed(view, admittedAt, Math.min(START_DEADLINE_SECONDS, timeout / 2))) {
    return giveUp(refusal.message);
  }
  if (!isTidy) return { outcome: progressing };

  const started = draftOf(job);
  const fault = applyAdmission(jobKind, started, workload, view);
  if (fault) return giveUp(`${fault}.`);
  setSuspended(jobKind, started, false);
  const message = `Admitted by ClusterQueue ${workload.status?.admission?.clusterQueue ?? ''}.`;
  const resume = patch(jobKind.kind, job, (draft) => Object.assign(draft, started), {
    announce: [{ type: 'Normal', reason: 'Started', message }],
    refusedAs: 'FailedToStart',
  });
  return { outcome: progressing, writes: [resume] };
}

function outcomeInQueue({ settings }: Situation, workload: Workload, view: View): Outcome {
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
  // It is in line like any other, but its user last saw it running.
  return wait.quiet && eviction?.reason === 'Preempted'
    ? waiting('Preempted', `${eviction.message} ${wait.message}`, details)
    : { state: 'waiting', ...details, ...wait };
}

function decideAtRest(situation: Situation, isTidy: boolean, view: View): Plan {
  const { job, wanted, prebuiltName, errors, workloads, settings } = situation;
  const kept = workloadToKeep(situation);
  const settling = settleWorkloads(situation, kept, view);
  if (settling.length > 0) {
    // Quota is freed because no Pod is seen, which a cache may be late to show.
    return { outcome: progressing, writes: settling, confirm: workloads.some(heldAdmission) };
  }
  if (!wanted) return { outcome: settled };
  if (errors.length > 0) return { outcome: waiting('InvalidJob', describeFieldErrors(errors)) };

  if (!kept) {
    const [leftover] = workloads;
    if (leftover) {
      const { name, finalizers = [] } = leftover.metadata;
      const message = `Its old Workload ${name} is kept by the finalizers ${finalizers.join(', ')}.`;
      return { outcome: waiting('WorkloadNotDeleted', message, { blockers: [blocker(leftover)] }) };
    }
    if (prebuiltName) return adopt(job, prebuiltName, view);
    const priority = choosePriority(situation, wanted.podSets, view);
    if (isObstacle(priority)) return { outcome: { state: 'waiting', ...priority } };
    const write = createWorkload(situation, wanted, priority, settings.labelKeysToCopy);
    return { outcome: progressing, writes: [write] };
  }

  if (mayRun(kept)) return start(situation, kept, isTidy, view);
  const { writes, obstacle } = finishOf(kept) ? {} : followJob(situation, kept, view);
  if (obstacle) return { outcome: { state: 'waiting', ...obstacle }, writes };
  return { outcome: outcomeInQueue(situation, kept, view), writes };
}

export function decideSuspended(situation: Situation, view: View): Plan {
  const { jobKind, job } = situation;
  const pods = livePods(job.metadata.namespace, job.metadata.uid, view);
  if (pods.length > 0) return { outcome: waitingToStop(pods, view) };
  if (jobKind.isActive(job)) {
    const message = `The ${job.kind} is suspended, but its controller has not yet reported it stopped.`;
    return { outcome: waiting('SuspensionNotConfirmed', message) };
  }

  const tidying = tidy(situation);
  if (!tidying) return decideAtRest(situation, true, view);
  // A refused restore is tried again, but holds up no release.
  if (!view.refusal(jobKind.kind, job.metadata)) return { outcome: progressing, writes: [tidying] };
  const plan = decideAtRest(situation, false, view);
  return { ...plan, writes: [...(plan.writes ?? []), tidying] };
}
