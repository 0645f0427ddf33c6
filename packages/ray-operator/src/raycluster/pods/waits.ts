import type { RayCluster } from '@headway-k8s/api';
import {
  blocker,
  isDeleting,
  podTrouble,
  waiting,
  type Outcome,
  type Pod,
  type View,
  type Wait,
  type WaitReason,
  type Write,
} from '@headway-k8s/core';
import { mayBeIdle } from '@headway-k8s/jobs';
import { describeTermination, hasTerminated, isHead, isReady } from './pod-state.js';

export function asWait(outcome: Outcome | undefined): Wait | undefined {
  return outcome?.state === 'waiting' ? outcome : undefined;
}

/** Whether a wait is one that every healthy Pod goes through. */
export function isRoutine({ reason }: Wait): boolean {
  return ['PodStarting', 'PodNotScheduled', 'PodNotReady', 'PodTerminating'].includes(reason);
}

/** The API server's standing refusal of one of these writes, under the reason that `ReplicaFailure` gives it. */
export function refusalOf(view: View, writes: readonly Write[]): Wait | undefined {
  for (const write of writes) {
    if (write.verb === 'act' || !write.refusedAs) continue;
    const {
      name,
      namespace,
      generateName = '',
    } = write.verb === 'create' ? write.manifest.metadata : write.target.metadata;
    const refusal = view.refusal(write.kind, { name: name ?? generateName, namespace });
    if (!refusal) continue;
    // Each try generates another name. It is cut from the message, or each would rewrite the
    // status.
    const message = name
      ? refusal.message
      : refusal.message.replace(/(?<=-(head|worker)-)[a-z0-9]{5}(?=")/, '');
    return { reason: write.refusedAs.replace('FailedTo', 'Failed') as WaitReason, message };
  }
  return undefined;
}

export function terminationWait(view: View, pods: readonly Pod[]): Outcome | undefined {
  const terminating = pods.filter(isDeleting);
  const [first] = terminating;
  if (!first) return undefined;
  const message = `Pod ${first.metadata.name} is still terminating.`;
  return (
    podTrouble(view, terminating) ??
    waiting('PodTerminating', message, { blockers: [blocker(first)] })
  );
}

function unreadyWait(cluster: RayCluster, pods: readonly Pod[]): Outcome | undefined {
  const pod = pods.find((one) => !isDeleting(one) && !isReady(one));
  if (!pod) return undefined;
  const details = { blockers: [blocker(pod)] };
  if (hasTerminated(pod, cluster))
    return waiting('PodFailed', describeTermination(pod, cluster), details);
  const container = pod.status?.containerStatuses?.find(({ ready }) => !ready);
  const what = container ? `its container ${container.name} is` : 'it is';
  return waiting('PodNotReady', `Pod ${pod.metadata.name} runs, but ${what} not ready.`, details);
}

/** Why not all of these Pods are ready. Workers wait for the head, so its troubles come first. */
export function podWait(
  view: View,
  cluster: RayCluster,
  pods: readonly Pod[],
): Outcome | undefined {
  const waitOf = (some: readonly Pod[]) => {
    const trouble = podTrouble(view, some);
    // A Ray container that has ended is worse than one that is not ready.
    const ended =
      asWait(trouble)?.reason === 'PodNotReady'
        ? some.filter((pod) => hasTerminated(pod, cluster))
        : [];
    return (
      unreadyWait(cluster, ended) ??
      trouble ??
      unreadyWait(cluster, some) ??
      terminationWait(view, some)
    );
  };
  const workers = pods.filter((pod) => !isHead(pod));
  const ofWorkers = waitOf(workers);
  const waits = [
    waitOf(pods.filter(isHead)),
    asWait(ofWorkers)?.reason === 'PodNotReady'
      ? waitOf(workers.filter((pod) => !mayBeIdle(pod)))
      : ofWorkers,
  ];
  return waits.find((wait) => wait?.state === 'waiting' && !isRoutine(wait)) ?? waits.find(Boolean);
}
