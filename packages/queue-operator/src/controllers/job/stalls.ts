// The stall policy for queued jobs that have no Headway operator of their own.
import { Workload } from '@headway-k8s/api';
import { Job, patch, progressing } from '@headway-k8s/core';
import type { JobControls, KubeObject, View } from '@headway-k8s/core';
import {
  awaitsQuota,
  isDeactivated,
  isSuspended,
  jobControls,
  runsInBatches,
} from '@headway-k8s/jobs';
import { labelledPods } from '../../integrations/job-pods.js';
import { groupOf, QueuedPod } from '../../integrations/pod-group.js';
import { isReady } from '../../integrations/pods.js';
import { lineageOf, queueNameOf, type GenericJob, type Scope } from '../../integrations/scope.js';

export function queuedControls(
  genericJob: GenericJob,
  scope: Scope,
  view: View,
): JobControls<KubeObject & { readonly status?: object }> | undefined {
  const { jobKind, job } = genericJob;
  if (queueNameOf(job) === undefined) return undefined;
  const { ancestors, brokenBy } = lineageOf(genericJob, scope, view);
  if (ancestors.length > 0 || brokenBy) return undefined;
  const { namespace, uid } = job.metadata;
  const { failure } = jobKind;
  const pods = () => labelledPods(namespace, uid, view);
  return {
    ...jobControls(jobKind, job, view, pods),
    // A lost or stuck Pod is no stall while the job is ready, as a Job replaces a Pod without
    // waiting for it to go.
    tolerates: (reason) =>
      (['NodeLost', 'PodStuckTerminating'].includes(reason) && isReady(genericJob, scope, view)) ||
      (jobKind.kind === Job && runsInBatches(job as Job)),
    fail:
      failure &&
      (({ message }) => ({ outcome: progressing, status: failure(job, message, view.now()) })),
  };
}

/** A gated job can only be suspended, by deactivating its Workloads, which deletes its running Pods. */
export function gatedControls(groups: readonly GenericJob[], view: View): JobControls | undefined {
  const [first] = groups;
  if (!first) return undefined;
  const started = groups.find(({ jobKind, job }) => !isSuspended(jobKind, job)) ?? first;
  const all = groups.flatMap(({ job }) => groupOf(job) ?? []);
  const pods = () => all.flatMap(({ members }) => members.filter((pod) => !awaitsQuota(pod)));
  return {
    ...jobControls(started.jobKind, started.job, view, pods),
    podKinds: [QueuedPod],
    ...(pods().some(({ spec }) => spec.restartPolicy === 'Always') && {
      logsTo: 'it is a service, which may be idle',
    }),
    suspend: () =>
      all.flatMap(({ workload }) =>
        workload && !isDeactivated(workload)
          ? [patch(Workload, workload, (draft) => ((draft.spec ??= {}).active = false))]
          : [],
      ),
  };
}
