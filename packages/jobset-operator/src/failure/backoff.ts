import { blocker, isDeleting, timestamp, waiting, type Outcome } from '@headway-k8s/core';
import type { Child } from '../jobs/roster.js';
import type { Pass } from '../lifecycle/pass.js';
import { isUnlimited, restartsOneJob, ruleFor } from './rules.js';

const MAX_BACKOFF_MS = 60_000;

export interface Backoff {
  /** Whether no Job at all may start, as opposed to this one's successor. */
  readonly holdsAll: boolean;
  readonly outcome: Outcome;
}

/**
 * Restarts that have no limit are spaced out: attempts begin at least 1, 2, 4... seconds apart, so
 * one that ran for a minute restarts at once. The failed Job is the stored clock, so it is kept
 * until then.
 */
export function backoffOf({ jobSet, spec, view }: Pass, old: Child): Backoff | undefined {
  const { job, replicated, index, state } = old;
  if (state !== 'failed' || isDeleting(job)) return undefined;
  const action = ruleFor(spec, replicated, job)?.action;
  if (!action || !isUnlimited(action)) return undefined;

  const { restarts = 0, restartsCountTowardsMax = 0, replicatedJobsStatus } = jobSet.status ?? {};
  const own = replicatedJobsStatus?.find(({ name }) => name === replicated.name);
  const holdsAll = !restartsOneJob(action);
  const uncounted = holdsAll
    ? restarts - restartsCountTowardsMax
    : (own?.jobRestarts?.[index] ?? 0) - (own?.jobRestartsCountTowardsMax?.[index] ?? 0);
  const spacing = Math.min(1000 * 2 ** (uncounted - 1), MAX_BACKOFF_MS);
  const due = Date.parse(job.metadata.creationTimestamp) + spacing;
  if (uncounted < 1 || view.reached(due)) return undefined;

  const message = `Job ${job.metadata.name} failed soon after it started, so restart ${uncounted} under ${action} waits until ${timestamp(due)}.`;
  return { holdsAll, outcome: waiting('RestartBackoff', message, { blockers: [blocker(job)] }) };
}
