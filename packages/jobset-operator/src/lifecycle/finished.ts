import { JobSet } from '@headway-k8s/api';
import {
  controllerOf,
  deleteAfterTtl,
  isDeleting,
  Pod,
  podTrouble,
  settled,
  type Decision,
  type Job,
  type Outcome,
  type View,
} from '@headway-k8s/core';
import { isLive, jobPhaseOf, storedCounts, type JobResult } from '@headway-k8s/jobs';
import { finalizerWait } from '../children/job-replacement.js';
import { deleteJob } from '../children/job-updates.js';
import { releaseTtl } from '../children/successes.js';
import { readSpec } from '../spec/spec.js';
import type { JobSetContext } from '../state/context.js';
import { needsEveryJob, phasesOf, type PhaseOf } from '../state/job-phases.js';
import { labelledFor, podsOfJobs, replicatedJobStates } from '../state/replicated-jobs.js';
import { JobSetStatusDraft } from '../state/status.js';

/**
 * The outcome for a finished or deleted JobSet: settled, unless a Job or Pod is stuck terminating.
 */
export function terminationOutcome(view: View, jobSet: JobSet, jobs: readonly Job[]): Outcome {
  const terminating = new Set(jobs.filter(isDeleting).map(({ metadata }) => metadata.uid));
  if (terminating.size === 0) return settled;
  const pods = labelledFor(view, Pod, jobSet).filter(
    (pod) => isDeleting(pod) && terminating.has(controllerOf(pod)?.uid ?? ''),
  );
  return podTrouble(view, pods) ?? finalizerWait(jobs.filter(isDeleting)) ?? settled;
}

function finalStatesOf(
  context: Omit<JobSetContext, 'gates'>,
  jobs: readonly Job[],
  hasSucceeded: boolean,
) {
  const { jobSet, spec, view } = context;
  // Its Jobs may have yet to report the successes that completed it.
  const phaseOf: PhaseOf =
    hasSucceeded && needsEveryJob(spec)
      ? (job) => (isLive(job) ? 'succeeded' : jobPhaseOf(job))
      : phasesOf(context, jobs, podsOfJobs(view, jobSet));
  return replicatedJobStates(jobSet, spec, jobs, phaseOf);
}

/**
 * Decides for a finished JobSet. Unfinished Jobs are deleted at once, and finished ones stay for
 * their logs until a TTL ends.
 */
export function decideFinished(
  view: View,
  jobSet: JobSet,
  jobs: readonly Job[],
  result: JobResult,
): Decision<JobSet> {
  const ttl = { finishedAt: result.at, seconds: jobSet.spec?.ttlSecondsAfterFinished };
  const expiry = deleteAfterTtl<JobSet>(view, JobSet, jobSet, ttl);
  if (expiry.length > 0) return { outcome: settled, writes: expiry };

  const { spec } = readSpec(jobSet);
  const states = spec ? finalStatesOf({ jobSet, spec, view }, jobs, result.succeeded) : [];
  const status = new JobSetStatusDraft(jobSet, view.now());
  status.count(
    states.map(({ counts }) => {
      // The final counts do not fall when finished Jobs are deleted.
      const stored = storedCounts(jobSet, counts.name);
      const succeeded = Math.max(stored.succeeded, counts.succeeded);
      return { ...counts, succeeded, failed: Math.max(stored.failed, counts.failed) };
    }),
  );
  const finished = states
    .flatMap(({ current, old }) => [...current, ...old])
    .filter(({ phase }) => phase !== 'unfinished');
  const kept = new Set(finished.map(({ job }) => job));
  const unfinished = jobs.filter((job) => isLive(job) && !kept.has(job));
  return {
    outcome: terminationOutcome(view, jobSet, jobs),
    status: status.fields,
    writes: [...unfinished.map(deleteJob), ...finished.flatMap(releaseTtl)],
  };
}
