// How an MPIJob ends. That is its launcher's result, unless a worker is evicted or time runs out.
import { findCondition, gracePeriodMs, isControlledBy, isDeleting } from '@headway-k8s/core';
import { byName, timeOf, trueCondition, type Pod } from '@headway-k8s/core';
import { exitBesideSidecars, exitOf, isPodActive } from '@headway-k8s/jobs';
import { deadline } from '../lifecycle/result.js';
import type { MpiJobContext } from './context.js';
import { MADE_EARLY } from './manifests.js';

export interface MpiResult {
  /** Undefined for a success. */
  readonly failure?: string;
  /** The reason of the condition `Failed`. */
  readonly reason?: string;
  readonly at: number;
}

/** A worker that is made this long after the launcher replaces one that the launcher had. */
const SAME_START_MS = 60_000;

export const launcherContainer = ({ job }: MpiJobContext) => job.group('Launcher')?.main?.name;

export function presentLauncherPods({ children: { launcher, launcherPods } }: MpiJobContext) {
  return launcherPods.filter((pod) => launcher && isControlledBy(pod, launcher));
}

function failureOf({ children: { launcher } }: MpiJobContext) {
  return trueCondition(launcher?.status?.conditions, 'Failed');
}

/** Whether a worker had never been ready by then. A Pod is unready from before its containers start. */
function wasStartingAt(worker: Pod, time: number): boolean {
  const { conditions, containerStatuses = [] } = worker.status ?? {};
  const ready = findCondition(conditions, 'Ready');
  const changedAt = timeOf(ready?.lastTransitionTime);
  if (containerStatuses.some(({ restartCount }) => restartCount > 0)) return false;
  if (ready?.status === 'True') return changedAt > time;
  return containerStatuses.every(
    ({ state }) => !state?.running || changedAt <= timeOf(state.running.startedAt),
  );
}

/**
 * Whether the launcher used up its retries before its workers could answer. That is no result, and
 * it is made again once they can.
 */
export function hasFailedTooEarly(context: MpiJobContext): boolean {
  const { job, children } = context;
  const { annotations, creationTimestamp } = children.launcher?.metadata ?? {};
  const failure = failureOf(context);
  if (failure?.reason !== 'BackoffLimitExceeded' || !annotations?.[MADE_EARLY]) return false;
  const madeBy = timeOf(creationTimestamp) + SAME_START_MS;
  const failedAt = timeOf(failure.lastTransitionTime);
  return job.namesOf('Worker').some((name) => {
    const worker = children.workers.get(name);
    if (!worker) return failedAt <= madeBy;
    const isFirst = timeOf(worker.metadata.creationTimestamp) <= madeBy;
    return isFirst && isPodActive(worker) && wasStartingAt(worker, failedAt);
  });
}

function launcherFailure(context: MpiJobContext): MpiResult | undefined {
  const failure = failureOf(context);
  if (!failure || hasFailedTooEarly(context)) return undefined;
  const [last] = presentLauncherPods(context)
    .flatMap((pod) => exitOf(pod, launcherContainer(context)) ?? [])
    .sort((a, b) => timeOf(b.finishedAt) - timeOf(a.finishedAt));
  const exit = last?.exitCode ? `, last with exit code ${last.exitCode}` : '';
  return {
    failure: `its launcher failed${exit}: ${failure.message ?? ''}`,
    reason: failure.reason,
    at: timeOf(failure.lastTransitionTime),
  };
}

function success(context: MpiJobContext): MpiResult | undefined {
  const { children, view } = context;
  const complete = trueCondition(children.launcher?.status?.conditions, 'Complete');
  if (complete) return { at: timeOf(complete.lastTransitionTime) };
  // A sidecar that never exits would keep the Job from ever completing.
  for (const pod of presentLauncherPods(context)) {
    const exit = exitBesideSidecars(pod, launcherContainer(context));
    const at = timeOf(exit?.finishedAt);
    if (exit?.exitCode === 0 && view.reached(at + gracePeriodMs(pod))) return { at };
  }
  return undefined;
}

function eviction({ job, children, view }: MpiJobContext): MpiResult | undefined {
  const [worker] = [...children.workers.values()]
    .filter((pod) => pod.status?.reason === 'Evicted' && !isDeleting(pod))
    .sort(byName);
  if (!worker || job.group('Worker')?.restartPolicy !== 'Never') return undefined;
  return {
    failure: `Pod ${worker.metadata.name} was evicted: ${worker.status?.message ?? ''}`,
    reason: 'MPIJobEvicted',
    at: view.now(),
  };
}

/** The earliest applies, except that an eviction is the cause of the launcher's failure. */
export function mpiResultOf(context: MpiJobContext): MpiResult | undefined {
  const overdue = deadline(context);
  return [
    eviction(context) ?? launcherFailure(context),
    overdue && { ...overdue, reason: 'DeadlineExceeded' },
    success(context),
  ]
    .flatMap((result) => result ?? [])
    .sort((a, b) => a.at - b.at)[0];
}
