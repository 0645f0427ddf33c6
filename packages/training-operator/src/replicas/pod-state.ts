import {
  containerStatusesOf,
  gracePeriodMs,
  isDeleting,
  isPodSteady,
  trueCondition,
  type ContainerStatus,
  type Pod,
  type View,
} from '@headway-k8s/core';
import type { ReplicaGroup } from '../spec/job.js';

/** `at` is when it happened, in milliseconds since the epoch. */
export type PodState =
  | { readonly is: 'absent' | 'pending' | 'running' }
  /** Its main container has ended, and its others have a while to follow. */
  | { readonly is: 'draining' }
  | { readonly is: 'succeeded'; readonly at: number }
  /** `description` completes "Pod x ...". */
  | {
      readonly is: 'failed';
      readonly at: number;
      readonly description: string;
      readonly exitCode?: number;
    }
  /** It was deleted or its Node was lost, which is no failure of the program. */
  | { readonly is: 'lost'; readonly description: string };

type ContainerExit = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

const timeOf = (stamp: string | undefined) => Date.parse(stamp ?? '') || undefined;

export function restartsOf(pod: Pod): number {
  if (isPodSteady(pod)) return 0;
  return containerStatusesOf(pod).reduce((sum, { restartCount }) => sum + restartCount, 0);
}

function failure(pod: Pod, exit: ContainerExit | undefined, now: number): PodState {
  const { reason, message } = pod.status ?? {};
  const failedContainer = containerStatusesOf(pod).find(({ state }) => state?.terminated?.exitCode);
  const shown = exit?.exitCode ? exit : failedContainer?.state?.terminated;
  const where = shown === exit ? '' : ` in container ${failedContainer?.name ?? ''}`;
  const how =
    shown &&
    `exited with code ${shown.exitCode}${where}${shown.reason && shown.reason !== 'Error' ? ` (${shown.reason})` : ''}`;
  const description = reason
    ? `failed (${[reason, message].filter(Boolean).join(': ')})`
    : (how ?? 'failed');
  // A kubelet that evicts a Pod kills it, so that exit code is not the program's.
  const exitCode = reason ? undefined : exit?.exitCode;
  return { is: 'failed', at: timeOf(shown?.finishedAt) ?? now, description, exitCode };
}

/**
 * A deleted Pod counts as lost in any phase, as its status does not show whether it ended before
 * the deletion.
 */
function lossOf(pod: Pod): PodState | undefined {
  const disruption = trueCondition(pod.status?.conditions, 'DisruptionTarget');
  if (!isDeleting(pod) && disruption?.reason !== 'DeletionByPodGC') return undefined;
  return {
    is: 'lost',
    description: disruption
      ? `was removed (${disruption.message ?? disruption.reason ?? ''})`
      : 'was deleted',
  };
}

/** A kubelet that stops a Pod, as when its Node shuts down, calls it succeeded if it exits 0. */
function interruption(pod: Pod, at: number): PodState | undefined {
  const disruption = trueCondition(pod.status?.conditions, 'DisruptionTarget');
  if (disruption?.reason !== 'TerminationByKubelet') return undefined;
  return {
    is: 'failed',
    at,
    description: `was stopped by its Node (${disruption.message ?? disruption.reason})`,
  };
}

/** `decidesSuccess` is whether the job's success depends on this replica. */
export function podState(
  view: Pick<View, 'now' | 'reached'>,
  pod: Pod,
  group: ReplicaGroup,
  decidesSuccess: boolean,
): PodState {
  const main = pod.status?.containerStatuses?.find(({ name }) => name === group.main?.name);
  const exit = main?.state?.terminated;
  const lost = lossOf(pod);
  if (lost) return lost;

  const { phase } = pod.status ?? {};
  const succeeded = (last: ContainerExit | undefined): PodState => ({
    is: 'succeeded',
    at: timeOf(last?.finishedAt) ?? view.now(),
  });
  if (phase === 'Succeeded')
    return interruption(pod, timeOf(exit?.finishedAt) ?? view.now()) ?? succeeded(exit);
  if (phase === 'Failed') return failure(pod, exit, view.now());
  if (phase !== 'Running') return { is: 'pending' };

  const { restartPolicy, containers } = pod.spec;
  if (restartPolicy === 'Always') {
    // A Pod that always restarts never succeeds, so its main container's exit code is used.
    const clean = [exit, main?.lastState?.terminated].find((one) => one?.exitCode === 0);
    return decidesSuccess && clean ? succeeded(clean) : { is: 'running' };
  }
  const isFinal =
    exit && containers.length > 1 && (exit.exitCode === 0 || restartPolicy === 'Never');
  if (!isFinal) return { is: 'running' };
  // A sidecar that never exits would keep the Pod from ever ending.
  if (!view.reached((timeOf(exit.finishedAt) ?? 0) + gracePeriodMs(pod))) return { is: 'draining' };
  return exit.exitCode === 0 ? succeeded(exit) : failure(pod, exit, view.now());
}
