import {
  blocker,
  draftOf,
  Job,
  patch,
  patchStatus,
  remove,
  sameJson,
  waiting,
  type Write,
} from '@headway-k8s/core';
import { hasLostRanks, isLive, combineSteps, type Step } from '@headway-k8s/jobs';
import { isIndexed, type DefaultedReplicatedJob } from '../spec/spec.js';
import type { ReplicatedJobState } from '../state/replicated-jobs.js';
import { hasOtherSettings, podSettingsAnnotation, replacePodSettings } from './pod-settings.js';

/** Deletes a Job in the foreground, so that its name is free only once its Pods are gone. */
export const deleteJob = (job: Job) => remove(Job, job, { propagation: 'Foreground' });

export function suspendJobs(jobs: readonly Job[]): Write[] {
  return jobs
    .filter((job) => isLive(job) && !job.spec.suspend)
    .map((job) => patch(Job, job, ({ spec }) => void (spec.suspend = true)));
}

/** Resumes a replicated job's Jobs, with the Pod settings that the JobSet has now. */
export function runJobs({ replicated, current }: ReplicatedJobState): Step {
  const wanted = podSettingsAnnotation(replicated);
  const steps = current.map(({ job }): Step => {
    if (!isLive(job)) return {};
    if (job.spec.suspend) return resume(job, replicated);
    // The JobSet was suspended, edited and resumed between two passes.
    const isStale = hasOtherSettings(job, wanted) && needsNewTemplate(job, replicated);
    return { writes: isStale ? suspendJobs([job]) : [] };
  });
  return combineSteps(steps);
}

function needsNewTemplate(job: Job, replicated: DefaultedReplicatedJob): boolean {
  const draft = draftOf(job);
  replacePodSettings(draft, replicated);
  return !sameJson(draft.spec.template, job.spec.template);
}

function resume(job: Job, replicated: DefaultedReplicatedJob): Step {
  if (job.status?.active) {
    const message = `Job ${job.metadata.name} resumes once the Job controller has stopped its Pods.`;
    return { held: waiting('JobStopping', message, { blockers: [blocker(job)] }) };
  }
  if (hasLostRanks(job)) return { writes: [deleteJob(job)] };
  // The API server takes a new template only for a Job that shows no start time.
  if (job.status?.startTime && needsNewTemplate(job, replicated)) {
    return { writes: [patchStatus(Job, job, { startTime: undefined })] };
  }
  const write = patch(Job, job, (draft) => {
    replacePodSettings(draft, replicated);
    draft.spec.suspend = false;
  });
  return { writes: [write] };
}

export function resizeJobs({ replicated, current }: ReplicatedJobState): Write[] {
  const { parallelism, completions } = replicated.template.spec;
  if (!isIndexed(replicated) || parallelism === undefined || parallelism !== completions) return [];
  return current
    .map(({ job }) => job)
    .filter(isLive)
    .filter(({ spec }) => spec.parallelism !== parallelism || spec.completions !== completions)
    .map((job) => patch(Job, job, ({ spec }) => Object.assign(spec, { parallelism, completions })));
}
