// What a TrainJob that has a JobSet waits for. It looks at the Pods itself, as the JobSet's
// controller may be one that publishes no waits.
import type { JobSet } from '@headway-k8s/api';
import { blocker, elapsed, isDeleting, podTrouble, publishedWaits } from '@headway-k8s/core';
import { waiting, type Outcome } from '@headway-k8s/core';
import { isLive, isPodActive, missingPods } from '@headway-k8s/jobs';
import { ownPodGroup, partlyScheduled, podGroupWait } from '@headway-k8s/jobs';
import { podsByJob, sidecarWait } from '@headway-k8s/jobs';
import { schedulerOf } from '../children/gang.js';
import type { TrainJobContext } from './context.js';

/** How long the controller of JobSets has to write a new one's first status. */
const FIRST_STATUS_SECONDS = 30;

export const stuckPods = ({ view, pods }: TrainJobContext): Outcome | undefined =>
  podTrouble(view, pods.filter(isDeleting));

export function jobSetTerminating(context: TrainJobContext, jobSet: JobSet): Outcome {
  const message = `JobSet ${jobSet.metadata.name} is still being deleted.`;
  return stuckPods(context) ?? waiting('JobTerminating', message, { blockers: [blocker(jobSet)] });
}

function gangWait({ view, job, rendered: { runtime }, pods }: TrainJobContext) {
  const scheduler = runtime && schedulerOf(runtime);
  if (!scheduler || view.notInstalled(scheduler.kind)) return undefined;
  // The runtime chooses the Pods' scheduler, which need not be the one that reads the group.
  if (!pods.some((pod) => isPodActive(pod) && !pod.spec.nodeName)) return undefined;
  const group = ownPodGroup(view, scheduler, job, job.metadata.name);
  const wait = group && podGroupWait(scheduler, group);
  return partlyScheduled(wait, pods) ?? wait;
}

function jobsWait({ view, jobs, pods }: TrainJobContext): Outcome | undefined {
  const byJob = podsByJob(pods);
  const podsOf = ({ metadata }: (typeof jobs)[number]) => byJob.get(metadata.uid) ?? [];
  const trouble = podTrouble(view, jobs.flatMap(podsOf));
  if (trouble) return trouble;
  for (const job of jobs.filter(isLive)) {
    const wait = sidecarWait(view, job, podsOf(job)) ?? missingPods(view, job, podsOf(job));
    if (wait) return wait;
  }
  return undefined;
}

function jobSetWait({ view }: TrainJobContext, jobSet: JobSet): Outcome | undefined {
  const { name, creationTimestamp } = jobSet.metadata;
  const details = { blockers: [blocker(jobSet)] };
  const [own] = publishedWaits(jobSet, { notes: false });
  if (own) return waiting(own.reason, `JobSet ${name}: ${own.message}`, details);
  if (jobSet.status || !elapsed(view, creationTimestamp, FIRST_STATUS_SECONDS)) return undefined;
  return waiting('JobSetNotStarted', `No controller has acted on JobSet ${name}.`, details);
}

export function runningWait(context: TrainJobContext, jobSet: JobSet): Outcome | undefined {
  return gangWait(context) ?? jobsWait(context) ?? jobSetWait(context, jobSet);
}
