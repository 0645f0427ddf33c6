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
import { isAdmitted, mayRun } from '../workload/state.js';
import { isOfKind, isSuspended, setSuspended, type AdaptedJob } from './adapter.js';
import { ancestorsOf, queueNameOf, roleOf, type Scope } from './role.js';
import { labelledChildErrors } from './validation.js';
import { workloadsOf } from './workloads.js';

type Plan = Decision<KubeObject>;

function suspend({ adapter, job }: AdaptedJob, kind: string, name: string): Plan {
  const write = patch(adapter.kind, job, (draft) => setSuspended(adapter, draft, true), {
    announce: [
      { type: 'Normal', reason: 'Suspended', message: `${kind} ${name} is not admitted.` },
    ],
  });
  return { outcome: progressing, writes: [write] };
}

/** A parent that another controller queues is known only by its Workloads. */
function decideUnderExternal(child: AdaptedJob, owner: OwnerReference, view: View): Plan {
  const { namespace } = child.job.metadata;
  const workloads = view.list(Workload, { namespace, labels: { [QueueLabel.jobUid]: owner.uid } });
  if (workloads.some(isAdmitted)) return { outcome: settled };
  if (workloads.length > 0) return suspend(child, owner.kind, owner.name);
  if (queueNameOf(child.job) === undefined) return { outcome: settled };
  const message = `It runs outside its queue: it belongs to ${owner.kind} ${owner.name}, which has no Workload.`;
  return { outcome: waiting('OwnerNotQueued', message) };
}

export function decideChild(child: AdaptedJob, scope: Scope, view: View): Plan {
  const { adapter, job } = child;
  if (isSuspended(child) || adapter.ending(job) || isDeleting(job) || adapter.isCleanup?.(job)) {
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
  if (!isSuspended(root) && !root.adapter.ending(root.job)) return { outcome: settled };
  const isCovered = isSuspended(root) ? mayRun : isAdmitted;
  if (workloadsOf(root.adapter.kind, root.job, view).some(isCovered)) return { outcome: settled };
  return suspend(child, root.job.kind, root.job.metadata.name);
}
