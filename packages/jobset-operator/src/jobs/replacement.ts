import { blocker, isDeleting, waiting, type Job, type Outcome } from '@headway-k8s/core';
import { backoffOf } from '../failure/backoff.js';
import type { Pass, Step } from '../lifecycle/pass.js';
import { stateOf } from './progress.js';
import type { Crew } from './roster.js';
import { deleteJob } from './suspension.js';

/** Clears away the Jobs that a restart has left behind. */
export function retireOldJobs(pass: Pass, roster: readonly Crew[]): Step & { holdsAll: boolean } {
  const old = roster
    .flatMap((crew) => crew.old)
    .map((child) => ({ job: child.job, backoff: backoffOf(pass, child) }));
  const isBlocking = pass.spec.failurePolicy?.restartStrategy === 'BlockingRecreate';
  return {
    writes: old.flatMap(({ job, backoff }) => (backoff || isDeleting(job) ? [] : [deleteJob(job)])),
    wait: old.find(({ backoff }) => backoff)?.backoff?.outcome,
    holdsAll: old.some(({ backoff }) => isBlocking || backoff?.holdsAll),
  };
}

/** The wait for deleted Jobs whose names are needed again. */
export function departureWait(roster: readonly Crew[]): Outcome | undefined {
  const leaving: Job[] = roster
    .flatMap(({ old, current }) => [
      ...old,
      ...current.filter(({ job }) => stateOf(job) === 'unfinished'),
    ])
    .map(({ job }) => job)
    .filter(isDeleting);
  const [first] = leaving;
  if (!first) return undefined;
  const { name, finalizers = [] } = first.metadata;
  const foreign = finalizers.filter((finalizer) => finalizer !== 'foregroundDeletion');
  const cause = foreign.length > 0 ? `the finalizer ${foreign.join(', ')}` : 'its Pods to stop';
  const message = `Job ${name} is being replaced, and its deletion waits for ${cause}.`;
  return waiting('JobTerminating', message, { blockers: [blocker(first)] });
}
