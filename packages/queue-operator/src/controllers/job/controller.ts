// This folder has the controller for jobs of every kind, which is `JobReconciler` in Kueue's
// jobframework.
import { Workload } from '@headway-k8s/api';
import {
  defineController,
  isDeleting,
  settled,
  waiting,
  type Controller,
  type Outcome,
  type View,
} from '@headway-k8s/core';
import {
  finishOf,
  heldAdmission,
  isSuspended,
  resultOf,
  waitingForFix,
  type JobKind,
  type JobResult,
} from '@headway-k8s/jobs';
import { POD_USES } from '../../integrations/pods.js';
import { PRIORITY_USES } from '../../integrations/priority.js';
import {
  jobUses,
  queueNameOf,
  roleOf,
  type GenericJob,
  type Scope,
} from '../../integrations/scope.js';
import { unqueuedJobErrors } from '../../integrations/validation.js';
import { workloadsOf } from '../../integrations/workloads.js';
import { finish } from '../../model/workload/transitions.js';
import { WAIT_USES } from '../../scheduler/pending/status.js';
import { ALL_WORKLOADS } from '../../scheduler/quota/usage.js';
import { decideChild } from './child.js';
import { jobContextOf, type JobDecision } from './context.js';
import { decideRunning } from './running.js';
import { queuedControls } from './stalls.js';
import { decideSuspended } from './suspended.js';

function finishAll(workloads: readonly Workload[], ending: JobResult, view: View): JobDecision {
  const reason = ending.succeeded ? 'Succeeded' : 'Failed';
  const writes = workloads
    .filter((workload) => !finishOf(workload))
    .flatMap((workload) => finish(workload, { reason, message: ending.message }, view.now()));
  return { outcome: settled, writes };
}

function outcomeIfExempt(genericJob: GenericJob): Outcome {
  const { job } = genericJob;
  if (queueNameOf(job) === undefined || !isSuspended(genericJob.jobKind, genericJob.job))
    return settled;
  const message = `Jobs in namespace ${job.metadata.namespace ?? ''} are not queued, so no queue will resume this one.`;
  return waiting('NamespaceNotManaged', message);
}

function outcomeIfUnqueued(genericJob: GenericJob): Outcome {
  const errors = unqueuedJobErrors(genericJob);
  return errors.length > 0 && !resultOf(genericJob.jobKind, genericJob.job)
    ? waitingForFix('InvalidJob', errors)
    : settled;
}

function decide(genericJob: GenericJob, scope: Scope, view: View): JobDecision {
  const { jobKind, job } = genericJob;
  const role = roleOf(genericJob, scope, view);
  // A job that is not queued must not wait on the queue's CRDs.
  if (role !== 'queued' && view.notInstalled(Workload)) return { outcome: settled };
  const workloads = workloadsOf(jobKind.kind, job, view);
  if (workloads.length === 0) {
    if (role === 'child') return decideChild(genericJob, scope, view);
    if (role === 'exempt') return { outcome: outcomeIfExempt(genericJob) };
    if (role === 'unqueued') return { outcome: outcomeIfUnqueued(genericJob) };
  }

  const ending = resultOf(jobKind, job);
  if (ending) return finishAll(workloads, ending, view);
  // The Workload controller finishes the Workloads of a deleted job, as it must once the job is
  // gone.
  if (isDeleting(job)) return { outcome: settled };

  // A job keeps the quota that it holds when its namespace stops being managed.
  const isQueued = role === 'queued' || (role === 'exempt' && workloads.some(heldAdmission));
  const context = jobContextOf(genericJob, isQueued, workloads, scope.settings);
  return isSuspended(genericJob.jobKind, genericJob.job)
    ? decideSuspended(context, view)
    : decideRunning(context, view);
}

export function jobController(jobKind: JobKind, scope: Scope): Controller {
  return defineController({
    kind: jobKind.kind,
    uses: [
      { ...ALL_WORKLOADS, verbs: ['create', 'patch', 'patchStatus', 'delete'] },
      ...POD_USES,
      ...jobUses(scope),
      ...WAIT_USES,
      ...PRIORITY_USES,
    ],
    decide: (job, view) => decide({ jobKind, job }, scope, view),
    job: jobKind.operator
      ? undefined
      : (job, view) => queuedControls({ jobKind, job }, scope, view),
  });
}
