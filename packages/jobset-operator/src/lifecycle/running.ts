import type { JobSet } from '@headway-k8s/api';
import {
  isDeleting,
  podTrouble,
  progressing,
  waiting,
  type Decision,
  type Job,
  type Outcome,
} from '@headway-k8s/core';
import { isLive, combineSteps, missingPods, sidecarWait, stopFailedPods } from '@headway-k8s/jobs';
import { storedCounts, waitingForFix } from '@headway-k8s/jobs';
import { ensureClaims } from '../children/claims.js';
import { createJobs } from '../children/job-creation.js';
import { deleteOldJobs, replacementWait } from '../children/job-replacement.js';
import { resizeJobs, runJobs, suspendJobs } from '../children/job-updates.js';
import { ensureService, serviceWait } from '../children/service.js';
import { recordSuccesses } from '../children/successes.js';
import { labelPriorities } from '../placement/priority.js';
import { repairPlacement } from '../placement/repair.js';
import { isTargeted, totalReplicas, type DefaultedSpec } from '../spec/spec.js';
import type { JobSetContext } from '../state/context.js';
import { phasesOf, type PodsOf } from '../state/job-phases.js';
import {
  podsOfJobs,
  replicatedJobStates,
  type ReplicatedJobState,
} from '../state/replicated-jobs.js';
import { JobSetStatusDraft } from '../state/status.js';
import { strategyErrors } from '../validation/failure-policy.js';
import { applyFailurePolicy, matchFailureRule } from './failure-policy.js';
import { hasStarted, startupOf } from './startup.js';

const SUSPENDED = waiting('Suspended', 'spec.suspend is true.', { quiet: true });

/**
 * Decides for an unfinished JobSet. The failure and success policies apply first, even if it is
 * suspended.
 */
export function decideUnfinished(context: JobSetContext, jobs: readonly Job[]): Decision<JobSet> {
  const { jobSet, spec, view } = context;
  const podsOf = podsOfJobs(view, jobSet);
  const states = replicatedJobStates(jobSet, spec, jobs, phasesOf(context, jobs, podsOf));
  const status = new JobSetStatusDraft(jobSet, view.now());
  status.count(states.map(({ counts }) => counts));

  const failed = states.flatMap(({ current }) => current.filter(({ phase }) => phase === 'failed'));
  const match = matchFailureRule(spec, failed);
  if (match) {
    applyFailurePolicy(status, spec, match);
    return status.decided();
  }
  if (hasSucceeded(spec, states)) {
    status.complete();
    return status.decided();
  }

  const { fatal, ...work } = planWork(context, states, jobs, podsOf);
  if (fatal) {
    status.fail(fatal.reason, fatal.message);
    return status.decided();
  }
  describeProgress(status, spec, states);
  return status.decided(work);
}

function hasSucceeded(
  { successPolicy }: DefaultedSpec,
  states: readonly ReplicatedJobState[],
): boolean {
  const targets = states.filter(({ replicated }) => isTargeted(successPolicy, replicated.name));
  const succeeded = targets.reduce((sum, state) => sum + state.succeeded.size, 0);
  const all = totalReplicas(targets.map(({ replicated }) => replicated));
  return succeeded > 0 && (successPolicy.operator === 'Any' || succeeded >= all);
}

function describeProgress(
  status: JobSetStatusDraft,
  spec: DefaultedSpec,
  states: readonly ReplicatedJobState[],
): void {
  const inOrder = spec.startupPolicy.startupPolicyOrder === 'InOrder';
  const allStarted = states.every(hasStarted);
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

function planWork(
  context: JobSetContext,
  states: readonly ReplicatedJobState[],
  jobs: readonly Job[],
  podsOf: PodsOf,
) {
  const { jobSet, spec, gates, view } = context;
  const oldJobs = deleteOldJobs(context, states);
  const prerequisites = combineSteps([ensureService(context), ensureClaims(context)]);
  const startup = startupOf(spec, states);
  // No Pod starts before its DNS name and its volumes exist.
  const allowed = prerequisites.writes.length > 0 || prerequisites.held ? [] : startup.allowed;
  const creating = createJobs(context, oldJobs.blocksAllJobs ? [] : allowed);

  const allPods = jobs.flatMap(podsOf);
  const live = jobs.filter(isLive);
  const all = combineSteps([
    // Successes are recorded first, as a pass sends a limited number of writes.
    { writes: recordSuccesses(jobSet, states) },
    spec.suspend ? { writes: suspendJobs(jobs) } : combineSteps(allowed.map(runJobs)),
    { writes: gates.ElasticJobSet ? states.flatMap(resizeJobs) : [] },
    { writes: live.flatMap((job) => repairPlacement(view, podsOf(job))) },
    { writes: live.flatMap((job) => stopFailedPods(view, job, podsOf(job))) },
    { writes: labelPriorities(view, allPods) },
    prerequisites,
    oldJobs,
    creating,
  ]);

  // Waits are tried in order, from the one nearest the root cause.
  const outcome = spec.suspend
    ? (podTrouble(view, allPods.filter(isDeleting)) ?? SUSPENDED)
    : (unsupported(spec) ??
      all.held ??
      serviceWait(context, allPods) ??
      podTrouble(view, allPods) ??
      firstOf(live, (job) => sidecarWait(view, job, podsOf(job))) ??
      firstOf(live, (job) => missingPods(view, job, podsOf(job))) ??
      replacementWait(states) ??
      startup.wait ??
      progressing);

  // Children also vanish when the JobSet is deleted, which the cache may not show yet. So the
  // JobSet is read again before they are recreated.
  const confirm =
    (prerequisites.writes.length > 0 && jobs.length > 0) ||
    (Boolean(prerequisites.writes.length || creating.writes?.length) &&
      hasLostJobs(jobSet, states));
  return { writes: all.writes, fatal: all.fatal, outcome, confirm };
}

function hasLostJobs(jobSet: JobSet, states: readonly ReplicatedJobState[]): boolean {
  return states.some(({ replicated, taken }) => {
    const { ready, active, suspended, succeeded } = storedCounts(jobSet, replicated.name);
    return Math.max(ready, active, suspended) + succeeded > taken.size;
  });
}

/**
 * The wait of a JobSet that another controller started, with a spec that this one cannot finish.
 */
function unsupported(spec: DefaultedSpec): Outcome | undefined {
  const errors =
    spec.replicatedJobs.length > 0
      ? strategyErrors(spec)
      : [{ field: 'spec.replicatedJobs', message: 'is empty' }];
  return errors.length > 0 ? waitingForFix('InvalidSpec', errors) : undefined;
}

function firstOf<T>(items: readonly T[], find: (item: T) => Outcome | undefined) {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}
