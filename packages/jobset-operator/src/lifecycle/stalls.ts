// How a JobSet fails, restarts and suspends when the stall policy says so.
import { JobSetLabel, type JobSet } from '@headway-k8s/api';
import { Pod, trueCondition } from '@headway-k8s/core';
import type { JobControls, View } from '@headway-k8s/core';
import {
  gangOfJobs,
  jobControls,
  jobSetKind,
  otherManagerOf,
  toleratedByJobs,
} from '@headway-k8s/jobs';
import { isSupervisedByOwner } from '../state/job-phases.js';
import { jobsOf, labelledFor } from '../state/replicated-jobs.js';
import { JobSetStatusDraft } from '../state/status.js';

const REASON = 'Stalled';

export function jobSetControls(jobSet: JobSet, view: View): JobControls<JobSet> | undefined {
  if (otherManagerOf(jobSetKind, jobSet) || isSupervisedByOwner(jobSet)) return undefined;
  const change = (edit: (status: JobSetStatusDraft) => void) => {
    const status = new JobSetStatusDraft(jobSet, view.now());
    edit(status);
    return status.decided();
  };

  const pods = () =>
    labelledFor(view, Pod, jobSet).filter(
      // Upstream's earlier releases set no UID.
      ({ metadata }) =>
        (metadata.labels?.[JobSetLabel.uid] ?? jobSet.metadata.uid) === jobSet.metadata.uid,
    );

  return {
    ...jobControls(jobSetKind, jobSet, view, pods),
    tolerates: (reason) => toleratedByJobs(jobsOf(view, jobSet), reason),
    gang: () => gangOfJobs(jobSet, jobsOf(view, jobSet)),
    fail: ({ message }) => change((status) => status.fail(REASON, message)),
    restart: ({ message }) =>
      trueCondition(jobSet.status?.conditions, 'RestartingJobSet')?.message === message
        ? undefined
        : change((status) => status.restartAll(REASON, message, { counted: false })),
  };
}
