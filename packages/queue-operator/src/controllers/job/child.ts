// A job that belongs to another is suspended while its parent is not admitted. Only the parent
// resumes it.
import { QueueLabel, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  isDeleting,
  patch,
  progressing,
  settled,
  waiting,
  type OwnerReference,
  type View,
} from '@headway-k8s/core';
import {
  isAdmitted,
  isOfKind,
  isSuspended,
  mayRun,
  resultOf,
  setSuspended,
  waitingForFix,
} from '@headway-k8s/jobs';
import {
  ancestorsOf,
  queueNameOf,
  roleOf,
  type GenericJob,
  type Scope,
} from '../../integrations/scope.js';
import { labelledChildErrors } from '../../integrations/validation.js';
import { workloadsOf } from '../../integrations/workloads.js';
import type { JobDecision } from './context.js';

function suspend({ jobKind, job }: GenericJob, kind: string, name: string): JobDecision {
  const write = patch(jobKind.kind, job, (draft) => setSuspended(jobKind, draft, true), {
    announce: [
      { type: 'Normal', reason: 'Suspended', message: `${kind} ${name} is not admitted.` },
    ],
  });
  return { outcome: progressing, writes: [write] };
}

/** A parent that another controller queues is known only by its Workloads. */
function decideUnderExternal(child: GenericJob, owner: OwnerReference, view: View): JobDecision {
  const { namespace } = child.job.metadata;
  const workloads = view.list(Workload, { namespace, labels: { [QueueLabel.jobUid]: owner.uid } });
  if (workloads.some(isAdmitted)) return { outcome: settled };
  if (workloads.length > 0) return suspend(child, owner.kind, owner.name);
  if (queueNameOf(child.job) === undefined) return { outcome: settled };
  const message = `It runs outside its queue: it belongs to ${owner.kind} ${owner.name}, which has no Workload.`;
  return { outcome: waiting('OwnerNotQueued', message) };
}

export function decideChild(child: GenericJob, scope: Scope, view: View): JobDecision {
  const { jobKind, job } = child;
  if (
    isSuspended(child.jobKind, child.job) ||
    resultOf(jobKind, job) ||
    isDeleting(job) ||
    jobKind.isCleanup?.(job)
  ) {
    return { outcome: settled };
  }
  const owner = controllerOf(job);
  if (owner && scope.settings.externalFrameworks.some((kind) => isOfKind(owner, kind))) {
    return decideUnderExternal(child, owner, view);
  }
  const ancestors = ancestorsOf(job, scope, view);
  const root = ancestors.at(-1);
  // Leave the child of an owner that is being deleted: it goes with the owner, or the deletion
  // waits for it.
  if (!root || ancestors.some((one) => isDeleting(one.job))) return { outcome: settled };
  if (roleOf(root, scope, view) !== 'queued') {
    const errors = labelledChildErrors(job, root.job);
    return { outcome: errors.length > 0 ? waitingForFix('InvalidJob', errors) : settled };
  }

  // Wait until the parent is suspended. Before that, its controller would resume the child and make
  // new Pods.
  if (!isSuspended(root.jobKind, root.job) && !resultOf(root.jobKind, root.job))
    return { outcome: settled };
  const isCovered = isSuspended(root.jobKind, root.job) ? mayRun : isAdmitted;
  if (workloadsOf(root.jobKind.kind, root.job, view).some(isCovered)) return { outcome: settled };
  return suspend(child, root.job.kind, root.job.metadata.name);
}
