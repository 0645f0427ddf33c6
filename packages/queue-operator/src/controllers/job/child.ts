// A job that belongs to another is suspended while its parent is not admitted. Only the parent
// resumes it.
import { QueueLabel, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  isDeleting,
  Job,
  Pod,
  settled,
  waiting,
  type OwnerReference,
  type View,
} from '@headway-k8s/core';
import {
  certainResultOf,
  coversLeftovers,
  isAdmitted,
  isSuspended,
  mayRun,
  resultOf,
  waitingForFix,
} from '@headway-k8s/jobs';
import { childExcess } from '../../integrations/grant/children.js';
import { isSparedCleanup } from '../../integrations/job-pods.js';
import {
  asksForQueue,
  isExternal,
  lineageOf,
  roleOf,
  rootOf,
  type GenericJob,
  type Scope,
} from '../../integrations/scope.js';
import { labelledChildErrors } from '../../integrations/validation.js';
import { workloadsOf } from '../../integrations/workloads.js';
import { suspend, type JobDecision } from './context.js';
import { isUnderDefaultQueue } from './unqueued.js';

const isStopped = ({ jobKind, job }: GenericJob) =>
  isSuspended(jobKind, job) || resultOf(jobKind, job) !== undefined || isDeleting(job);

/** A parent that another controller queues is known only by its Workloads. */
function decideUnderExternal(
  child: GenericJob,
  owner: OwnerReference,
  scope: Scope,
  view: View,
): JobDecision {
  if (isStopped(child)) return { outcome: settled };
  const { namespace } = child.job.metadata;
  const workloads = view.list(Workload, { namespace, labels: { [QueueLabel.jobUid]: owner.uid } });
  if (workloads.some(isAdmitted)) return { outcome: settled };
  if (workloads.length > 0) return suspend(child, `${owner.kind} ${owner.name} is not admitted.`);
  if (!asksForQueue(child.job, scope) && !isUnderDefaultQueue(child, view))
    return { outcome: settled };
  const message = `It runs outside its queue: it belongs to ${owner.kind} ${owner.name}, which has no Workload.`;
  return { outcome: waiting('OwnerNotQueued', message) };
}

/** Whether a job's children may run. */
function coversChildren({ jobKind, job }: GenericJob, isQueued: boolean, view: View): boolean {
  if (resultOf(jobKind, job)) return false;
  // Wait until the parent is suspended. Before that, its controller would resume the child and make
  // new Pods.
  if (isQueued && !isStopped({ jobKind, job }) && !jobKind.whyNotSuspendable?.(job)) return true;
  return workloadsOf(jobKind.kind, job, view).some((workload) =>
    isDeleting(job) ? coversLeftovers(workload, view) : mayRun(workload),
  );
}

/** A JobSet can end a moment before its Jobs do, which the Job controller then stops by itself. */
function isAboutToEnd({ jobKind, job }: GenericJob, view: View): boolean {
  if (jobKind.kind !== Job) return false;
  const { namespace, uid: controller } = job.metadata;
  return certainResultOf(job as Job, view.list(Pod, { namespace, controller })) !== undefined;
}

function suspendUnder(child: GenericJob, { jobKind, job }: GenericJob): JobDecision {
  const state = resultOf(jobKind, job) ? 'has ended' : 'is not admitted';
  const message = `${job.kind} ${job.metadata.name} ${state}.`;
  const why = jobKind.whyNotSuspendable?.(job);
  // Confirm for a cleanup, as the cache may be late to show its owner's deletion.
  if (!why) return { ...suspend(child, message), confirm: child.jobKind.isCleanup?.(child.job) };
  return suspend(child, message, {
    type: 'Warning',
    reason: 'Stopped',
    message: `Suspended its ${child.job.kind}. It ${state}, and cannot be suspended itself, as ${why}.`,
    about: job,
  });
}

export function decideChild(child: GenericJob, scope: Scope, view: View): JobDecision {
  const { jobKind, job } = child;
  // No Pod outlives a Job, so one that has ended need not follow its parent any more.
  if (resultOf(jobKind, job) && jobKind.kind === Job) return { outcome: settled };
  const owner = controllerOf(job);
  if (owner && isExternal(owner, scope)) return decideUnderExternal(child, owner, scope, view);
  const lineage = lineageOf(child, scope, view);
  const [parent] = lineage.ancestors;
  const root = rootOf(lineage);
  if (!parent || !root) return { outcome: settled };
  const isQueued = roleOf(root, scope, view) === 'queued';
  if (!isQueued && !isUnderDefaultQueue(root, view)) {
    const errors = isStopped(child) ? [] : labelledChildErrors(job, root.job);
    return { outcome: errors.length > 0 ? waitingForFix('InvalidJob', errors) : settled };
  }

  const runsFor = root.job.metadata.uid;
  if (resultOf(jobKind, job) || isDeleting(job) || isSparedCleanup(child, scope, view)) {
    return { outcome: settled, runsFor };
  }
  if (!isSuspended(jobKind, job) && !coversChildren(root, isQueued, view)) {
    if (resultOf(root.jobKind, root.job) && isAboutToEnd(child, view))
      return { outcome: settled, runsFor };
    return { ...suspendUnder(child, root), runsFor };
  }
  // The Workload's controller stops any excess, once there are Pods to show it.
  const errors = childExcess(child, parent, scope.settings);
  return { outcome: errors.length > 0 ? waitingForFix('ExceedsParent', errors) : settled, runsFor };
}
