// What a Pod's own status says of how well it does.
import {
  containerStatusesOf,
  createdAt,
  isDeleting,
  isPodSteady,
  timeOf,
  trueCondition,
} from '@headway-k8s/core';
import type { Pod } from '@headway-k8s/core';

export interface GoodRun {
  readonly from: number;
  /** Undefined while it runs. */
  readonly to?: number;
}

/** The run of a Pod that is ready or has succeeded, and has never been restarted. */
export function goodRunOf(pod: Pod): GoodRun | undefined {
  if (containerStatusesOf(pod).some(({ restartCount }) => restartCount > 0)) return undefined;
  const { phase, conditions, containerStatuses = [] } = pod.status ?? {};
  const starts = containerStatuses.map(({ state }) =>
    timeOf((state?.running ?? state?.terminated)?.startedAt),
  );
  const from = Math.max(createdAt(pod), ...starts);
  const ends = containerStatuses.map(({ state }) => timeOf(state?.terminated?.finishedAt));
  if (phase === 'Succeeded') return { from, to: Math.max(from, ...ends) };
  return trueCondition(conditions, 'Ready') && !isDeleting(pod) ? { from } : undefined;
}

export const hasTrouble = (pod: Pod): boolean =>
  !isPodSteady(pod) &&
  (pod.status?.phase === 'Failed' ||
    containerStatusesOf(pod).some(
      ({ state, restartCount }) =>
        restartCount > 0 ||
        state?.terminated?.exitCode ||
        state?.waiting?.reason === 'CrashLoopBackOff',
    ));
