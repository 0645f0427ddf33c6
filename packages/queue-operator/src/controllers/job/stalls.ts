// The stall policy for queued jobs that have no Headway operator of their own.
import { QueueLabel } from '@headway-k8s/api';
import { Job, Pod, progressing } from '@headway-k8s/core';
import type { JobControls, KubeObject, View } from '@headway-k8s/core';
import { jobControls, runsInBatches } from '@headway-k8s/jobs';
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
  const pods = () => view.list(Pod, { namespace, labels: { [QueueLabel.podJobUid]: uid } });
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
