// How a JobSet fails, restarts and suspends when the stall policy says so.
import { JobSet, JOBSET_CONTROLLER, JobSetLabel } from '@headway-k8s/api';
import { parking, podsWanted, worksThroughList } from '@headway-k8s/api/internal';
import { isDeleting, patch, Pod, progressing, trueCondition } from '@headway-k8s/core';
import type { Job, JobControls, View } from '@headway-k8s/core';
import { isLive } from '../jobs/progress.js';
import { jobsOf, labelledFor } from '../jobs/roster.js';
import { StatusDraft, terminalCondition } from './status.js';

const REASON = 'Stalled';

/** The Job controller replaces a Pod without waiting for it to go. */
const isWhole = (job: Job) =>
  !isDeleting(job) && (!isLive(job) || (job.status?.ready ?? 0) >= podsWanted(job));

function copes(jobs: readonly Job[], reason: string): boolean {
  const rest = jobs.filter((job) => isDeleting(job) || !worksThroughList(job));
  const isOfOldPods = ['NodeLost', 'PodStuckTerminating'].includes(reason);
  return (isOfOldPods || rest.length < jobs.length) && rest.every(isWhole);
}

export function jobSetControls(jobSet: JobSet, view: View): JobControls<JobSet> | undefined {
  const { managedBy = JOBSET_CONTROLLER, suspend } = jobSet.spec ?? {};
  if (managedBy !== JOBSET_CONTROLLER) return undefined;
  const terminal = terminalCondition(jobSet);
  const ended = terminal && (terminal.type === 'Failed' ? 'failed' : 'other');
  const change = (edit: (status: StatusDraft) => void) => {
    const status = new StatusDraft(jobSet, view.now());
    edit(status);
    return { outcome: progressing, status: status.fields, announce: status.announce };
  };

  return {
    phase: ended ?? (suspend ? 'suspended' : 'running'),
    failedAt: terminal?.lastTransitionTime,
    pods: () =>
      labelledFor(view, Pod, jobSet).filter(
        // Upstream's earlier releases set no UID.
        ({ metadata }) =>
          (metadata.labels?.[JobSetLabel.uid] ?? jobSet.metadata.uid) === jobSet.metadata.uid,
      ),
    copes: (reason) => copes(jobsOf(view, jobSet), reason),
    fail: ({ message }) => change((status) => status.fail(REASON, message)),
    restart: ({ message }) =>
      trueCondition(jobSet.status?.conditions, 'RestartingJobSet')?.message === message
        ? undefined
        : change((status) => status.restartAll(REASON, message, { counted: false })),
    ...parking(jobSet, view, () =>
      patch(JobSet, jobSet, ({ spec }) => Object.assign(spec ?? {}, { suspend: true })),
    ),
  };
}
