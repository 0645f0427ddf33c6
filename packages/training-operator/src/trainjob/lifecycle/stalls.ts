// How a TrainJob fails, restarts and suspends when the stall policy says so.
import type { TrainJob } from '@headway-k8s/api';
import { hasEnded, isDeleting, progressing, waiting } from '@headway-k8s/core';
import type { Decision, JobControls, View } from '@headway-k8s/core';
import { gangOfJobs, isSuspended, jobControls, jobSetKind } from '@headway-k8s/jobs';
import { otherManagerOf, toleratedByJobs, trainJobKind } from '@headway-k8s/jobs';
import { deleteJobSet, hasClaims, suspendJobSet } from '../children/jobset.js';
import { POD_KINDS } from '../children/members.js';
import { contextOf, type TrainJobContext } from './context.js';
import { TrainJobStatusDraft } from './status.js';
import { stuckPods } from './waits.js';

/** Replaces the JobSet. One that has volume claims keeps them, and only has its Pods stopped. */
function restart(context: TrainJobContext): Decision<TrainJob> | undefined {
  const { jobSet, pods } = context;
  if (!jobSet || isDeleting(jobSet)) return undefined;
  if (!hasClaims(jobSet)) return { outcome: progressing, writes: [deleteJobSet(jobSet)] };
  if (!isSuspended(jobSetKind, jobSet))
    return { outcome: progressing, writes: [suspendJobSet(jobSet)] };
  if (pods.every((pod) => hasEnded(pod) || isDeleting(pod))) return undefined;
  const message = 'The Pods of the last attempt have yet to stop.';
  return { outcome: stuckPods(context) ?? waiting('PodsTerminating', message) };
}

export function trainJobControls(job: TrainJob, view: View): JobControls<TrainJob> | undefined {
  if (otherManagerOf(trainJobKind, job)) return undefined;
  const context = contextOf(job, view);
  const { rendered, jobSet, jobs, pods } = context;
  return {
    ...jobControls<TrainJob>(trainJobKind, rendered, view, () => pods),
    podKinds: POD_KINDS,
    tolerates: (reason) => toleratedByJobs(jobs, reason),
    gang: () => jobSet && gangOfJobs(jobSet, jobs),
    fail({ message }) {
      const status = new TrainJobStatusDraft(context);
      status.fail('Stalled', message);
      return status.decided();
    },
    restart: () => restart(context),
    restartsInPlace: jobSet && hasClaims(jobSet),
  };
}
