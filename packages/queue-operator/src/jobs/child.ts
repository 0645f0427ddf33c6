import {
  describeFieldErrors,
  isDeleting,
  patch,
  progressing,
  settled,
  waiting,
  type Decision,
  type KubeObject,
  type View,
} from '@headway-k8s/core';
import { isAdmitted, mayRun } from '../workload/state.js';
import type { JobAdapter } from './adapter.js';
import { roleOf, rootOf, type Scope } from './role.js';
import { labelledChildErrors } from './validation.js';
import { workloadsOf } from './workloads.js';

/** Suspends a child that runs without its parent's admission. Only its parent resumes it. */
export function decideChild(
  adapter: JobAdapter,
  child: KubeObject,
  scope: Scope,
  view: View,
): Decision<KubeObject> {
  if (adapter.isSuspended(child) || adapter.ending(child) || isDeleting(child)) {
    return { outcome: settled };
  }
  const root = rootOf(child, scope, view);
  if (!root) return { outcome: settled };
  if (roleOf(root.job, scope) !== 'queued') {
    const faults = describeFieldErrors(labelledChildErrors(child, root.job));
    return { outcome: faults ? waiting('InvalidJob', faults) : settled };
  }

  // A parent that may not run is suspended first. Until then its controller would resume the child,
  // which would make new Pods.
  const isSuspended = root.adapter.isSuspended(root.job);
  if (!isSuspended && !root.adapter.ending(root.job) && !isDeleting(root.job)) {
    return { outcome: settled };
  }
  const isCovered = isSuspended ? mayRun : isAdmitted;
  if (workloadsOf(root.adapter.kind, root.job, view).some(isCovered)) return { outcome: settled };

  const message = `${root.job.kind} ${root.job.metadata.name} is not admitted.`;
  const suspend = patch(adapter.kind, child, (draft) => adapter.setSuspended(draft, true), {
    announce: [{ type: 'Normal', reason: 'Suspended', message }],
  });
  return { outcome: progressing, writes: [suspend] };
}
