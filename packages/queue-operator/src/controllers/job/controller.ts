// This folder has the controller for jobs of every kind, which is `JobReconciler` in Kueue's
// jobframework.
import { Workload } from '@headway-k8s/api';
import {
  defineController,
  isDeleting,
  Job,
  settled,
  waiting,
  type Controller,
  type Outcome,
  type Use,
  type View,
  type Write,
} from '@headway-k8s/core';
import {
  finishOf,
  heldAdmission,
  isSuspended,
  otherManagerOf,
  resultOf,
  type JobKind,
} from '@headway-k8s/jobs';
import { gatedUses } from '../../integrations/gated/owner.js';
import { groupOf } from '../../integrations/pod-group.js';
import { labelPods } from '../../integrations/job-pods.js';
import { POD_USES } from '../../integrations/pods.js';
import { PRIORITY_USES } from '../../integrations/priority.js';
import {
  genericJobOf,
  jobUses,
  queueNameOf,
  roleOf,
  type GenericJob,
  type JobRole,
  type Scope,
} from '../../integrations/scope.js';
import { workloadsOf } from '../../integrations/workloads.js';
import { WAIT_USES } from '../../scheduler/pending/status.js';
import { ALL_WORKLOADS } from '../../scheduler/quota/usage.js';
import { decideChild } from './child.js';
import { jobContextOf, type JobDecision } from './context.js';
import { decideDeleted, decideEnded } from './ended.js';
import { liftCleanupGates } from './gates.js';
import { decideForGroup, upkeepOf } from './pod-groups.js';
import { decideRunning } from './running.js';
import { queuedControls } from './stalls.js';
import { decideSuspended } from './suspended.js';
import { decideUnqueued, decideWithOwnerMissing } from './unqueued.js';

function outcomeIfExempt(genericJob: GenericJob): Outcome {
  const { job } = genericJob;
  if (queueNameOf(job) === undefined || !isSuspended(genericJob.jobKind, genericJob.job))
    return settled;
  const message = `Jobs in namespace ${job.metadata.namespace ?? ''} are not queued, so no queue will resume this one.`;
  return waiting('NamespaceNotManaged', message);
}

function decideQueued(
  genericJob: GenericJob,
  role: JobRole,
  workloads: readonly Workload[],
  scope: Scope,
  view: View,
): JobDecision {
  const { jobKind, job } = genericJob;
  const result = resultOf(jobKind, job);
  if (result) return decideEnded(genericJob, result, workloads, scope, view);
  if (isDeleting(job)) return decideDeleted(genericJob, workloads, scope, view);

  // A job keeps the quota that it holds when its namespace stops being managed.
  const isQueued = role === 'queued' || (role === 'exempt' && workloads.some(heldAdmission));
  const context = jobContextOf(genericJob, isQueued, workloads, scope);
  return isSuspended(jobKind, job) ? decideSuspended(context, view) : decideRunning(context, view);
}

/** Whether a job may have Pods that take resources. Others are not worth labelling. */
function mayHavePods({ jobKind, job }: GenericJob, workloads: readonly Workload[]): boolean {
  if (resultOf(jobKind, job)) return jobKind.kind !== Job && !workloads.some(finishOf);
  // A job that names another manager may have Pods that no status will ever report.
  const isUnreported = isDeleting(job) || otherManagerOf(jobKind, job) !== undefined;
  return !isSuspended(jobKind, job) || isUnreported || jobKind.isActive(job);
}

/** Undefined for a job that is held to a quota of its own, even if it has no Workload. */
function decideWithoutWorkload(
  genericJob: GenericJob,
  role: JobRole,
  scope: Scope,
  view: View,
): JobDecision | undefined {
  switch (role) {
    case 'exempt':
      return { outcome: outcomeIfExempt(genericJob) };
    case 'child':
      return decideChild(genericJob, scope, view);
    case 'ownerMissing':
      return decideWithOwnerMissing(genericJob, scope, view);
    case 'unqueued':
      return decideUnqueued(genericJob, scope, view);
    case 'queued':
      return undefined;
  }
}

const withWrites = (plan: JobDecision, more: readonly Write[]): JobDecision =>
  more.length > 0 ? { ...plan, writes: [...(plan.writes ?? []), ...more] } : plan;

/** Decides for a job of any kind, whether a suspend field holds it or a gate on each of its Pods. */
export function decideJob(genericJob: GenericJob, scope: Scope, view: View): JobDecision {
  const { jobKind, job } = genericJob;
  const group = groupOf(job);
  if (group) {
    const plan =
      decideForGroup(genericJob, group, view) ??
      decideQueued(genericJob, 'queued', workloadsOf(jobKind.kind, job, view), scope, view);
    return withWrites(plan, upkeepOf(genericJob, group, view));
  }
  const role = roleOf(genericJob, scope, view);
  // A job that is not queued must not wait on the queue's CRDs.
  if (role !== 'queued' && view.notInstalled(Workload)) return { outcome: settled };
  const workloads = workloadsOf(jobKind.kind, job, view);
  const unqueued =
    workloads.length > 0 ? undefined : decideWithoutWorkload(genericJob, role, scope, view);
  const { runsFor, ...plan } = unqueued ?? {
    ...decideQueued(genericJob, role, workloads, scope, view),
    runsFor: job.metadata.uid,
  };
  // Labelling waits for a plan that needs no confirming, which would list the whole namespace.
  if (!runsFor || plan.confirm || !mayHavePods(genericJob, workloads)) return plan;
  return withWrites(plan, [
    ...labelPods(job, runsFor, scope, view),
    ...liftCleanupGates(genericJob, scope, view),
  ]);
}

export const usesOfJobs = (scope: Scope): Use[] => [
  { ...ALL_WORKLOADS, verbs: ['create', 'patch', 'patchStatus', 'delete'] },
  ...POD_USES,
  ...jobUses(scope),
  ...gatedUses(scope),
  ...WAIT_USES,
  ...PRIORITY_USES,
];

export function jobController(jobKind: JobKind, scope: Scope): Controller {
  return defineController({
    kind: jobKind.kind,
    uses: usesOfJobs(scope),
    decide: (job, view) => decideJob(genericJobOf(jobKind, job, view), scope, view),
    job: jobKind.operator
      ? undefined
      : (job, view) => queuedControls(genericJobOf(jobKind, job, view), scope, view),
  });
}
