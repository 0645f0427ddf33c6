import type { JobSet } from '@headway-k8s/api';
import {
  describeFieldErrors,
  isDeleting,
  Pod,
  podTrouble,
  progressing,
  waiting,
  type Decision,
  type Job,
  type Outcome,
} from '@headway-k8s/core';
import { combineSteps, missingPods } from '@headway-k8s/jobs';
import { ensureClaims } from '../children/claims.js';
import { createJobs } from '../children/job-creation.js';
import { departureWait, retireOldJobs } from '../children/job-replacement.js';
import { resizeJobs, runJobs, suspendJobs } from '../children/job-updates.js';
import { ensureService } from '../children/service.js';
import { rememberSuccesses } from '../children/successes.js';
import { repairPlacement } from '../placement/repair.js';
import { isTargeted, totalReplicas, type Spec } from '../spec/spec.js';
import { isLive, podsByJob } from '../state/job-state.js';
import { labelledFor, rosterOf, type Crew, type Pass } from '../state/replicated-jobs.js';
import { JobSetStatusDraft, storedCounts } from '../state/status.js';
import { strategyErrors } from '../validation/failure-policy.js';
import { applyVerdict, judge } from './failure-policy.js';
import { hasStarted, startupOf } from './startup.js';

const SUSPENDED = waiting('Suspended', 'spec.suspend is true.', { quiet: true });

/** A JobSet that has not finished. Verdicts come first, suspended or not. */
export function decideUnfinished(pass: Pass, jobs: readonly Job[]): Decision<JobSet> {
  const { jobSet, spec, view } = pass;
  const roster = rosterOf(jobSet, spec, jobs);
  const status = new JobSetStatusDraft(jobSet, view.now());
  status.count(roster.map(({ counts }) => counts));

  const failed = roster.flatMap(({ current }) => current.filter(({ state }) => state === 'failed'));
  const verdict = judge(spec, failed);
  if (verdict) {
    applyVerdict(status, spec, verdict);
    return status.decided();
  }
  if (hasSucceeded(spec, roster)) {
    status.complete();
    return status.decided();
  }

  const { fatal, ...work } = planWork(pass, roster, jobs);
  if (fatal) {
    status.fail(fatal.reason, fatal.message);
    return status.decided();
  }
  describeProgress(status, spec, roster);
  return status.decided(work);
}

function hasSucceeded({ successPolicy }: Spec, roster: readonly Crew[]): boolean {
  const targets = roster.filter(({ replicated }) => isTargeted(successPolicy, replicated.name));
  const succeeded = targets.reduce((sum, crew) => sum + crew.succeeded.size, 0);
  const all = totalReplicas(targets.map(({ replicated }) => replicated));
  return succeeded > 0 && (successPolicy.operator === 'Any' || succeeded >= all);
}

function describeProgress(status: JobSetStatusDraft, spec: Spec, roster: readonly Crew[]): void {
  const inOrder = spec.startupPolicy.startupPolicyOrder === 'InOrder';
  const allStarted = roster.every(hasStarted);
  if (spec.suspend) {
    status.suspend();
  } else if (inOrder && !allStarted) {
    status.startingInOrder();
  } else {
    if (allStarted) status.allReady();
    if (inOrder) status.startedInOrder();
    status.resume();
  }
}

function planWork(pass: Pass, roster: readonly Crew[], jobs: readonly Job[]) {
  const { jobSet, spec, gates, view } = pass;
  const retiring = retireOldJobs(pass, roster);
  const groundwork = combineSteps([ensureService(pass), ensureClaims(pass)]);
  const startup = startupOf(spec, roster);
  // No Pod starts before its DNS name and its volumes exist.
  const cleared = groundwork.writes.length > 0 || groundwork.held ? [] : startup.cleared;
  const creating = createJobs(pass, retiring.holdsAll ? [] : cleared);

  const pods = podsByJob(labelledFor(view, Pod, jobSet));
  const podsOf = (job: Job) => pods.get(job.metadata.uid) ?? [];
  const live = jobs.filter(isLive);
  const all = combineSteps([
    // First, as a pass takes only so many writes.
    { writes: rememberSuccesses(jobSet, roster) },
    spec.suspend ? { writes: suspendJobs(jobs) } : combineSteps(cleared.map(runJobs)),
    { writes: gates.ElasticJobSet ? roster.flatMap(resizeJobs) : [] },
    { writes: live.flatMap((job) => repairPlacement(view, podsOf(job))) },
    groundwork,
    retiring,
    creating,
  ]);

  // The nearer a wait is to the root cause, the earlier it comes.
  const outcome = spec.suspend
    ? (podTrouble(view, jobs.flatMap(podsOf).filter(isDeleting)) ?? SUSPENDED)
    : (unsupported(spec) ??
      all.held ??
      podTrouble(view, jobs.flatMap(podsOf)) ??
      firstOf(live, (job) => missingPods(view, job, podsOf(job))) ??
      departureWait(roster) ??
      startup.wait ??
      progressing);

  // Children also vanish when the JobSet is deleted, which its cache may not show yet.
  const confirm =
    (groundwork.writes.length > 0 && jobs.length > 0) ||
    (Boolean(groundwork.writes.length || creating.writes?.length) && hasLostJobs(jobSet, roster));
  return { writes: all.writes, fatal: all.fatal, outcome, confirm };
}

function hasLostJobs(jobSet: JobSet, roster: readonly Crew[]): boolean {
  return roster.some(({ replicated, taken }) => {
    const { ready, active, suspended, succeeded } = storedCounts(jobSet, replicated.name);
    return Math.max(ready, active, suspended) + succeeded > taken.size;
  });
}

/** What keeps a JobSet that another controller started from ever finishing under this one. */
function unsupported(spec: Spec): Outcome | undefined {
  const errors =
    spec.replicatedJobs.length > 0
      ? strategyErrors(spec)
      : [{ field: 'spec.replicatedJobs', message: 'is empty' }];
  return errors.length > 0 ? waiting('InvalidSpec', describeFieldErrors(errors)) : undefined;
}

function firstOf<T>(items: readonly T[], find: (item: T) => Outcome | undefined) {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}
