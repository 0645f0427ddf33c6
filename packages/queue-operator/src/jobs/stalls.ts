// The stall policy for queued jobs that have no Headway operator of their own.
import { parking, worksThroughList } from '@headway-k8s/api/internal';
import { Job, patch, Pod, progressing } from '@headway-k8s/core';
import type { JobControls, KubeObject, View } from '@headway-k8s/core';
import { isSuspended, setSuspended, type AdaptedJob } from './adapter.js';
import { JOB_UID_POD_LABEL } from './pods.js';
import { isReady } from './readiness.js';
import { isChild, queueNameOf, type Scope } from './role.js';

export function queuedControls(
  subject: AdaptedJob,
  scope: Scope,
  view: View,
): JobControls<KubeObject & { readonly status?: object }> | undefined {
  const { adapter, job } = subject;
  if (queueNameOf(job) === undefined || isChild(job, scope)) return undefined;
  const { namespace, uid } = job.metadata;
  const ending = adapter.ending(job);
  const ended = ending && (ending.succeeded ? 'other' : 'failed');
  const { failure } = adapter;
  return {
    phase: ended ?? (isSuspended(subject) ? 'suspended' : 'running'),
    pods: () => view.list(Pod, { namespace, labels: { [JOB_UID_POD_LABEL]: uid } }),
    // A Job replaces a Pod without waiting for it to go.
    copes: (reason) =>
      (['NodeLost', 'PodStuckTerminating'].includes(reason) && isReady(subject, view)) ||
      (adapter.kind === Job && worksThroughList(job as Job)),
    fail:
      failure &&
      (({ message }) => ({ outcome: progressing, status: failure(job, message, view.now()) })),
    ...parking(job, view, () =>
      patch(adapter.kind, job, (draft) => setSuspended(adapter, draft, true)),
    ),
  };
}
