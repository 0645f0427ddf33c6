// Starts an admitted job, or gives its quota back if it cannot start.
import { Workload } from '@headway-k8s/api';
import {
  describeFieldErrors,
  draftOf,
  elapsed,
  findCondition,
  progressing,
  type View,
} from '@headway-k8s/core';
import { setSuspended } from '@headway-k8s/jobs';
import { oversizedChildren } from '../../integrations/grant/children.js';
import { applyAdmission } from '../../integrations/pod-sets/inject.js';
import { patchInto } from '../../integrations/scope.js';
import { recordGeneration } from '../../integrations/workloads.js';
import { evict, evictWithBackoff } from '../../model/workload/transitions.js';
import { whyAdmissionIsOutdated } from '../../scheduler/flavors/outdated.js';
import type { JobDecision, QueuedJobContext } from './context.js';

/** How long after admission a job that cannot start may keep others from its quota. */
const START_DEADLINE_SECONDS = 120;

export function isLateToStart(
  { settings }: QueuedJobContext,
  workload: Workload,
  view: View,
): boolean {
  const admittedAt = findCondition(workload.status?.conditions, 'Admitted')?.lastTransitionTime;
  const timeout = settings.waitForPodsReady?.timeoutSeconds ?? Infinity;
  return elapsed(view, admittedAt, Math.min(START_DEADLINE_SECONDS, timeout / 2));
}

export function giveUpStart(
  { settings }: QueuedJobContext,
  workload: Workload,
  why: string,
  view: View,
): JobDecision {
  const cause = { reason: 'FailedToStart', message: `The job could not be started: ${why}` };
  return {
    outcome: progressing,
    writes: evictWithBackoff(workload, cause, settings.backoff, view.now()),
  };
}

export function evictIfOutdated(
  { settings }: QueuedJobContext,
  workload: Workload,
  view: View,
): JobDecision | undefined {
  const message = whyAdmissionIsOutdated(workload, view, settings);
  return message
    ? { outcome: progressing, writes: evict(workload, { reason: 'Outgrown', message }, view.now()) }
    : undefined;
}

export function start(
  context: QueuedJobContext,
  workload: Workload,
  isRestored: boolean,
  view: View,
): JobDecision {
  const { jobKind, job, scope } = context;
  const giveUp = (why: string) => giveUpStart(context, workload, why, view);
  const refusal = view.refusal(jobKind.kind, job.metadata);
  if (refusal && isLateToStart(context, workload, view)) return giveUp(refusal.message);
  if (!isRestored) return { outcome: progressing };
  const outdated = evictIfOutdated(context, workload, view);
  if (outdated) return outdated;
  const [child] = oversizedChildren(context, scope, view);
  if (child) {
    const { kind, metadata } = child.job;
    return giveUp(
      `its ${kind} ${metadata.name} must be corrected or deleted: ${describeFieldErrors(child.errors)}.`,
    );
  }

  const started = draftOf(job);
  const fault = applyAdmission(jobKind, started, workload, view);
  if (fault) return giveUp(`${fault}.`);
  const recording = recordGeneration(context, workload);
  if (recording.length > 0 && !view.refusal(Workload, workload.metadata)) {
    return { outcome: progressing, writes: recording };
  }
  setSuspended(jobKind, started, false);
  const message = `Admitted by ClusterQueue ${workload.status?.admission?.clusterQueue ?? ''}.`;
  const resume = patchInto(context, started, {
    announce: [{ type: 'Normal', reason: 'Started', message }],
    refusedAs: 'FailedToStart',
  });
  return { outcome: progressing, writes: [resume] };
}
