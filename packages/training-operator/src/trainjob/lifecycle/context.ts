import { JobSet, type TrainJob } from '@headway-k8s/api';
import { isControlledBy, type NotInstalled, type View } from '@headway-k8s/core';
import { findRuntime, renderTrainJob } from '@headway-k8s/jobs';
import type { FoundRuntime, RenderedTrainJob } from '@headway-k8s/jobs';
import { membersOf, type Members } from '../children/members.js';

export interface TrainJobContext extends Members {
  readonly view: View;
  readonly job: TrainJob;
  readonly rendered: RenderedTrainJob;
  readonly found: FoundRuntime | undefined;
  /** Set while the cluster has no JobSets. */
  readonly notInstalled: NotInstalled | undefined;
  readonly jobSet: JobSet | undefined;
}

export function contextOf(job: TrainJob, view: View): TrainJobContext {
  const notInstalled = view.notInstalled(JobSet);
  const named = notInstalled ? undefined : view.get(JobSet, job.metadata);
  const jobSet = named && isControlledBy(named, job) ? named : undefined;
  const found = findRuntime(job, view);
  const rendered = renderTrainJob(job, found);
  return { view, job, rendered, found, notInstalled, jobSet, ...membersOf(view, jobSet) };
}

/** Whether the job has, or has had, a JobSet. */
export function hasBegun({ job, jobSet }: TrainJobContext): boolean {
  const counted = job.status?.jobsStatus?.some(
    ({ active, succeeded, failed, suspended }) => active + succeeded + failed + suspended > 0,
  );
  return jobSet !== undefined || Boolean(counted);
}
