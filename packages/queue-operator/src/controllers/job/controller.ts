// The life of a queued job, of whatever kind.
import { Workload } from '@headway-k8s/api';
import {
  defineController,
  describeFieldErrors,
  isDeleting,
  settled,
  waiting,
  type Controller,
  type Decision,
  type KubeObject,
  type Outcome,
  type View,
} from '@headway-k8s/core';
import {
  finishOf,
  heldAdmission,
  isSuspended,
  resultOf,
  type JobKind,
  type JobResult,
} from '@headway-k8s/jobs';
import type { DescribedJob } from '../../integrations/described-job.js';
import { POD_USES } from '../../integrations/pods.js';
import { PRIORITY_USES } from '../../integrations/priority.js';
import { jobUses, queueNameOf, roleOf, type Scope } from '../../integrations/scope.js';
import { freeJobErrors } from '../../integrations/validation.js';
import { workloadsOf } from '../../integrations/workloads.js';
import { finish } from '../../model/workload/transitions.js';
import { WAIT_USES } from '../../scheduler/pending/waits.js';
import { ALL_WORKLOADS } from '../../scheduler/quota/usage.js';
import { decideChild } from './child.js';
import { situationOf } from './context.js';
import { decideRunning } from './running.js';
import { queuedControls } from './stalls.js';
import { decideSuspended } from './suspended.js';

type Plan = Decision<KubeObject>;

function finishAll(workloads: readonly Workload[], ending: JobResult, view: View): Plan {
  const reason = ending.succeeded ? 'Succeeded' : 'Failed';
  const writes = workloads
    .filter((workload) => !finishOf(workload))
    .flatMap((workload) => finish(workload, { reason, message: ending.message }, view.now()));
  return { outcome: settled, writes };
}

function outcomeIfExempt(subject: DescribedJob): Outcome {
  const { job } = subject;
  if (queueNameOf(job) === undefined || !isSuspended(subject.jobKind, subject.job)) return settled;
  const message = `Jobs in namespace ${job.metadata.namespace ?? ''} are not queued, so no queue will resume this one.`;
  return waiting('NamespaceNotManaged', message);
}

function outcomeIfFree(subject: DescribedJob): Outcome {
  const faults = describeFieldErrors(freeJobErrors(subject));
  return faults && !resultOf(subject.jobKind, subject.job)
    ? waiting('InvalidJob', faults)
    : settled;
}

function decide(subject: DescribedJob, scope: Scope, view: View): Plan {
  const { jobKind, job } = subject;
  const role = roleOf(subject, scope, view);
  // A job that is not queued must not wait on the queue's CRDs.
  if (role !== 'queued' && view.notInstalled(Workload)) return { outcome: settled };
  const workloads = workloadsOf(jobKind.kind, job, view);
  if (workloads.length === 0) {
    if (role === 'child') return decideChild(subject, scope, view);
    if (role === 'exempt') return { outcome: outcomeIfExempt(subject) };
    if (role === 'free') return { outcome: outcomeIfFree(subject) };
  }

  const ending = resultOf(jobKind, job);
  if (ending) return finishAll(workloads, ending, view);
  // Its Workloads see to themselves, as they must once it is gone.
  if (isDeleting(job)) return { outcome: settled };

  // A namespace that is no longer managed takes no quota back from its jobs.
  const isQueued = role === 'queued' || (role === 'exempt' && workloads.some(heldAdmission));
  const situation = situationOf(subject, isQueued, workloads, scope.settings);
  return isSuspended(subject.jobKind, subject.job)
    ? decideSuspended(situation, view)
    : decideRunning(situation, view);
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
