// A job that belongs to another is suspended while that has no admission. Only its parent resumes it.
import { QueueLabel, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  describeFieldErrors,
  isDeleting,
  patch,
  progressing,
  settled,
  waiting,
  type Decision,
  type KubeObject,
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
} from '@headway-k8s/jobs';
import type { DescribedJob } from '../../integrations/described-job.js';
import { ancestorsOf, queueNameOf, roleOf, type Scope } from '../../integrations/scope.js';
import { labelledChildErrors } from '../../integrations/validation.js';
import { workloadsOf } from '../../integrations/workloads.js';

type Plan = Decision<KubeObject>;

function suspend({ jobKind, job }: DescribedJob, kind: string, name: string): Plan {
  const write = patch(jobKind.kind, job, (draft) => setSuspended(jobKind, draft, true), {
    announce: [
      { type: 'Normal', reason: 'Suspended', message: `${kind} ${name} is not admitted.` },
    ],
  });
  return { outcome: progressing, writes: [write] };
}

/** A parent that another controller queues is known only by its Workloads. */
function decideUnderExternal(child: DescribedJob, owner: OwnerReference, view: View): Plan {
  const { namespace } = child.job.metadata;
  const workloads = view.list(Workload, { namespace, labels: { [QueueLabel.jobUid]: owner.uid } });
  if (workloads.some(isAdmitted)) return { outcome: settled };
  if (workloads.length > 0) return suspend(child, owner.kind, owner.name);
  if (queueNameOf(child.job) === undefined) return { outcome: settled };
  const message = `It runs outside its queue: it belongs to ${owner.kind} ${owner.name}, which has no Workload.`;
  return { outcome: waiting('OwnerNotQueued', message) };
}

export function decideChild(child: DescribedJob, scope: Scope, view: View): Plan {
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
  // What runs under an owner that is being deleted goes with it, or is what the deletion waits for.
  if (!root || ancestors.some((one) => isDeleting(one.job))) return { outcome: settled };
  if (roleOf(root, scope, view) !== 'queued') {
    const faults = describeFieldErrors(labelledChildErrors(job, root.job));
    return { outcome: faults ? waiting('InvalidJob', faults) : settled };
  }

  // A parent that may not run is suspended first. Until then its controller would resume the child,
  // which would make new Pods.
  if (!isSuspended(root.jobKind, root.job) && !resultOf(root.jobKind, root.job))
    return { outcome: settled };
  const isCovered = isSuspended(root.jobKind, root.job) ? mayRun : isAdmitted;
  if (workloadsOf(root.jobKind.kind, root.job, view).some(isCovered)) return { outcome: settled };
  return suspend(child, root.job.kind, root.job.metadata.name);
}
