import { JobSet, TrainJob } from '@headway-k8s/api';
import { defineController, elapsed, isDeleting, nodeReadiness } from '@headway-k8s/core';
import { settled, warningEvents, type Decision, type View, type Write } from '@headway-k8s/core';
import { gangUse, isSuspended, JOB_CONTROLS_USE, jobSetKind } from '@headway-k8s/jobs';
import { managedElsewhere, resultOf, RUNTIME_USES, trainJobKind } from '@headway-k8s/jobs';
import { withStopAwaited, type JobResult } from '@headway-k8s/jobs';
import { FILE_USES } from '../children/files.js';
import { SCHEDULERS } from '../children/gang.js';
import { deleteJobSet, setTtl, suspendJobSet } from '../children/jobset.js';
import { MEMBER_USES } from '../children/members.js';
import { contextOf, type TrainJobContext } from './context.js';
import { trainJobControls } from './stalls.js';
import { TrainJobStatusDraft } from './status.js';
import { decideUnfinished, releaseGang } from './unfinished.js';
import { stuckPods } from './waits.js';

const DEADLINE_EXCEEDED = 'DeadlineExceeded';

/** What becomes of the JobSet of a job that has ended. */
function endJobSet({ jobSet, rendered }: TrainJobContext, { reason }: JobResult): Write[] {
  if (!jobSet || isDeleting(jobSet)) return [];
  if (!resultOf(jobSetKind, jobSet)) {
    // After any other failure it is only suspended, which keeps its volume claims.
    return [reason === DEADLINE_EXCEEDED ? deleteJobSet(jobSet) : suspendJobSet(jobSet)];
  }
  const ttl = rendered.runtime?.template.spec.ttlSecondsAfterFinished;
  const isSet = jobSet.spec?.ttlSecondsAfterFinished !== undefined;
  return ttl === undefined || isSet ? [] : [setTtl(jobSet, ttl)];
}

function decide(job: TrainJob, view: View): Decision<TrainJob> {
  const elsewhere = managedElsewhere(trainJobKind, job);
  if (elsewhere) return { outcome: elsewhere };
  const context = contextOf(job, view);
  if (isDeleting(job)) return { outcome: stuckPods(context) ?? settled };

  const { jobSet } = context;
  const status = new TrainJobStatusDraft(context);
  const result = resultOf(trainJobKind, job);
  if (result) {
    const writes = [...endJobSet(context, result), ...releaseGang(context)];
    return status.decided({ outcome: stuckPods(context) ?? settled, writes });
  }
  const ofJobSet = jobSet && resultOf(jobSetKind, jobSet);
  if (ofJobSet) {
    status.end(ofJobSet);
    return status.decided();
  }

  if (isSuspended(trainJobKind, job)) {
    // A queue frees the job's quota on this condition, so it waits until no Pod can start.
    if (!jobSet || isSuspended(jobSetKind, jobSet) || isDeleting(jobSet)) status.suspend();
  } else if (status.is('Suspended')) {
    // For the same reason, the condition goes before the JobSet is resumed.
    status.resume();
    return status.decided();
  } else if (elapsed(view, status.activeSince, job.spec?.activeDeadlineSeconds)) {
    status.fail(DEADLINE_EXCEEDED, 'TrainJob exceeded its active deadline');
    return status.decided();
  }
  return decideUnfinished(context, status);
}

export const trainJobController = defineController<TrainJob>({
  kind: TrainJob,
  uses: [
    { kind: JobSet, watch: true, verbs: ['create', 'patch', 'delete'] },
    ...RUNTIME_USES,
    ...FILE_USES,
    ...MEMBER_USES,
    ...SCHEDULERS.map(gangUse),
    nodeReadiness,
    warningEvents,
    JOB_CONTROLS_USE,
  ],
  counters: ['jobsStatus'],
  decide: (job, view) => withStopAwaited(trainJobKind, job, decide(job, view)),
  job: trainJobControls,
});
