// When a JobSet goes by a result that a Job's status has yet to show.
import { APPLIED_BY_TRAINJOB, TrainJob, type JobSet } from '@headway-k8s/api';
import { controllerOf, createdAt, type Job, type Pod } from '@headway-k8s/core';
import { certainResultOf, isEnding, isOfKind, jobPhaseOf, type JobPhase } from '@headway-k8s/jobs';
import { isTargeted, totalReplicas, type DefaultedSpec } from '../spec/spec.js';
import type { JobSetContext } from './context.js';

export type PodsOf = (job: Job) => readonly Pod[];
export type PhaseOf = (job: Job) => JobPhase;

/** A restart deletes the failed Pod, so one that crashes at once is left this long for its log to be read. */
const MIN_POD_AGE_MS = 2000;

/** The Training operator applies the stall policy to the TrainJob instead. Trainer's own has none. */
export function isSupervisedByOwner(jobSet: JobSet): boolean {
  const { name, annotations = {} } = jobSet.metadata;
  const owner = controllerOf(jobSet);
  return isOfKind(owner, TrainJob) && owner?.name === name && APPLIED_BY_TRAINJOB in annotations;
}

export const needsEveryJob = ({ successPolicy, replicatedJobs }: DefaultedSpec): boolean =>
  successPolicy.operator === 'All' &&
  replicatedJobs.every(({ name }) => isTargeted(successPolicy, name));

/**
 * A result is taken early only if the order of the Jobs' results cannot matter. So the JobSet must need
 * every Job, and have no rules that choose among failures. Successes are taken only all together, which
 * completes it.
 */
export function phasesOf(
  { jobSet, spec, view }: Omit<JobSetContext, 'gates'>,
  jobs: readonly Job[],
  podsOf: PodsOf,
): PhaseOf {
  if (!needsEveryJob(spec)) return jobPhaseOf;
  const certain = new Map(
    jobs
      .filter((job) => jobPhaseOf(job) === 'unfinished')
      .map((job) => [job, certainResultOf(job, podsOf(job))]),
  );
  const haveAllSucceeded =
    jobs.length === totalReplicas(spec.replicatedJobs) &&
    jobs.every((job) => (certain.get(job) ?? jobPhaseOf(job)) === 'succeeded');
  if (haveAllSucceeded) return () => 'succeeded';
  // An owner that supervises it needs time to note the failed Pod, before a restart deletes that.
  if (spec.failurePolicy?.rules?.length || isSupervisedByOwner(jobSet)) return jobPhaseOf;

  const isOldEnough = (pod: Pod) =>
    pod.status?.phase !== 'Failed' || view.reached(createdAt(pod) + MIN_POD_AGE_MS);
  return (job) =>
    certain.get(job) === 'failed' && (isEnding(job) || podsOf(job).every(isOldEnough))
      ? 'failed'
      : jobPhaseOf(job);
}
