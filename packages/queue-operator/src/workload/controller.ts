// What happens to a Workload because of its own spec, its queues, or the loss of its job.
import { ClusterQueue, LocalQueue, QueueLabel, Workload } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  defineController,
  describeFieldErrors,
  elapsed,
  findCondition,
  isDeleting,
  patch,
  progressing,
  settled,
  waiting,
  type Controller,
  type Decision,
  type Outcome,
  type View,
  type Write,
} from '@headway-k8s/core';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { adapterFor } from '../jobs/adapter.js';
import { livePods, POD_USES, waitingToStop } from '../jobs/pods.js';
import { jobUses, owningJob, roleOf, type OwningJob, type Scope } from '../jobs/role.js';
import { unprotect } from '../queues/finalizer.js';
import { ALL_WORKLOADS } from '../quota/usage.js';
import { STANDING_USES, standingOf } from '../scheduler/standing.js';
import { followClass, PRIORITY_USES } from './priority.js';
import {
  evictionOf,
  finishOf,
  heldAdmission,
  isAdmitted,
  isDeactivated,
  type Admission,
} from './state.js';
import { endPause, evict, explain, finish, release, type Cause } from './transitions.js';
import { inspect } from './validation.js';

type Plan = Decision<Workload>;

/** One that is admitted this soon never needs to be told that it waits. */
const QUIET_START_SECONDS = 2;

const DEACTIVATED: Cause = { reason: 'Deactivated', message: 'The Workload is deactivated.' };

const proceed = (writes: readonly Write[]): Plan => ({ outcome: progressing, writes });

/** Whether it was made for a job. Others belong to whoever created them. */
function isOfJob(workload: Workload, { adapters }: Scope): boolean {
  const { ownerReferences = [], labels } = workload.metadata;
  if (ownerReferences.length === 0) return labels?.[QueueLabel.jobUid] !== undefined;
  return adapterFor(adapters, controllerOf(workload)) !== undefined;
}

/** Without this label its job's reconciler would not find it, and so never stop or finish it. */
function labelFor({ job }: OwningJob, workload: Workload): Write {
  return patch(Workload, workload, ({ metadata }) => {
    (metadata.labels ??= {})[QueueLabel.jobUid] = job.metadata.uid;
  });
}

function abandon(workload: Workload, view: View): Plan {
  const { namespace, labels } = workload.metadata;
  const jobUid = controllerOf(workload)?.uid ?? labels?.[QueueLabel.jobUid];
  const pods = jobUid && heldAdmission(workload) ? livePods(namespace, jobUid, view) : [];
  if (pods.length > 0) return { outcome: waitingToStop(pods, view) };
  const gone = { reason: 'OwnerNotFound', message: 'Its job is deleted.' };
  const writes = isDeleting(workload)
    ? unprotect(Workload, workload)
    : finish(workload, gone, view.now());
  return { outcome: settled, writes, confirm: true };
}

function whyDrained(
  workload: Workload,
  { clusterQueue }: Admission,
  view: View,
): Cause | undefined {
  const { namespace } = workload.metadata;
  const name = workload.spec?.queueName;
  if (name && view.spec(LocalQueue, { namespace, name })?.stopPolicy === 'HoldAndDrain') {
    return { reason: 'LocalQueueStopped', message: `LocalQueue ${name} is being drained.` };
  }
  if (view.spec(ClusterQueue, { name: clusterQueue })?.stopPolicy === 'HoldAndDrain') {
    return {
      reason: 'ClusterQueueStopped',
      message: `ClusterQueue ${clusterQueue} is being drained.`,
    };
  }
  return undefined;
}

/** The job's reconciler has the next move. A write of its that is refused shows here too. */
function outcomeWithJob(workload: Workload, { adapter, job }: OwningJob, view: View): Outcome {
  const details = { blockers: [blocker(job)] };
  const subject = `${job.kind} ${job.metadata.name}`;
  const refusal = view.refusal(adapter.kind, job.metadata);
  if (refusal) {
    return waiting('JobWriteRefused', `${subject} cannot be updated: ${refusal.message}`, details);
  }
  if (!evictionOf(workload) && !isDeleting(workload)) return progressing;
  return waiting('JobStopping', `Waiting for ${subject} to stop.`, { ...details, quiet: true });
}

function decideHolding(
  workload: Workload,
  admission: Admission,
  owner: OwningJob | undefined,
  view: View,
): Plan {
  if (!isAdmitted(workload)) return proceed(release(workload, view.now()));
  const drained = !evictionOf(workload) && whyDrained(workload, admission, view);
  if (drained) return proceed(evict(workload, drained, view.now()));
  if (owner) return { outcome: outcomeWithJob(workload, owner, view) };
  if (evictionOf(workload)) {
    const message =
      'It is evicted, and holds its quota until its creator stops its Pods and clears status.admission.';
    return { outcome: waiting('EvictionNotCompleted', message) };
  }
  const faults = describeFieldErrors(inspect(workload).errors);
  return { outcome: faults ? waiting('InvalidWorkload', faults) : progressing };
}

function decideWaiting(workload: Workload, hasJob: boolean, view: View): Plan {
  if (elapsed(view, workload.status?.requeueState?.requeueAt, 0)) {
    return proceed(endPause(workload, view.now()));
  }
  const { wait, ...standing } = standingOf(workload, view, DEFAULT_SETTINGS);
  const isNew =
    wait.quiet &&
    !findCondition(workload.status?.conditions, 'QuotaReserved') &&
    !elapsed(view, workload.metadata.creationTimestamp, QUIET_START_SECONDS);
  return {
    // A job publishes the same wait, where its user looks.
    outcome: { state: 'waiting', ...wait, quiet: hasJob || wait.quiet },
    writes: isNew ? [] : explain(workload, { ...standing, message: wait.message }, view.now()),
  };
}

function decide(workload: Workload, scope: Scope, view: View): Plan {
  if (finishOf(workload)) return { outcome: settled, writes: unprotect(Workload, workload) };

  const owner = owningJob(workload, scope, view);
  const isLabelled = workload.metadata.labels?.[QueueLabel.jobUid] === owner?.job.metadata.uid;
  // A job that is not queued would be stopped for having a Workload, so it is left to end first.
  if (
    owner &&
    !isLabelled &&
    (roleOf(owner.job, scope) === 'queued' || owner.adapter.ending(owner.job))
  ) {
    return proceed([labelFor(owner, workload)]);
  }
  if (owner?.adapter.ending(owner.job)) {
    // The job's reconciler finishes it, but a deletion need not wait for that.
    return proceed(isDeleting(workload) ? unprotect(Workload, workload) : []);
  }
  if (owner ? isDeleting(owner.job) : isDeleting(workload) || isOfJob(workload, scope)) {
    return abandon(workload, view);
  }
  if (owner && isDeleting(workload)) return { outcome: outcomeWithJob(workload, owner, view) };

  if (isDeactivated(workload) && !evictionOf(workload)?.reason.startsWith(DEACTIVATED.reason)) {
    return proceed(evict(workload, DEACTIVATED, view.now(), { requeueState: undefined }));
  }
  const admission = heldAdmission(workload);
  const keeper = isLabelled ? owner : undefined;
  const plan = admission
    ? decideHolding(workload, admission, keeper, view)
    : decideWaiting(workload, keeper !== undefined, view);
  return { ...plan, writes: [...(plan.writes ?? []), ...followClass(workload, view)] };
}

export function workloadController(scope: Scope): Controller {
  return defineController({
    kind: Workload,
    uses: [ALL_WORKLOADS, ...POD_USES, ...jobUses(scope), ...STANDING_USES, ...PRIORITY_USES],
    decide: (workload, view) => decide(workload, scope, view),
  });
}
