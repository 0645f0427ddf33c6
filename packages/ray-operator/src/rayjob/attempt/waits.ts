// What a RayJob is known to wait for, whatever its state.
import {
  blocker,
  podTrouble,
  progressing,
  publishedWaits,
  trueCondition,
  waiting,
  type Outcome,
  type Wait,
  type WaitReason,
} from '@headway-k8s/core';
import { describeTermination, hasTerminated } from '../../raycluster/pods/pod-state.js';
import { gangWait } from '../../scheduling/cluster-gang.js';
import type { Attempt } from './attempt.js';

/** The RayJob's published wait, from a decision or from a refused write. */
export const publishedWait = ({ job }: Attempt): Pick<Wait, 'reason' | 'message'> | undefined =>
  publishedWaits(job).find(({ operator }) => operator === 'ray');

/** The outcome while a lookup is in flight: the published wait stands. */
export function whileUnanswered(attempt: Attempt): Outcome {
  const wait = publishedWait(attempt);
  return wait ? waiting(wait.reason, wait.message, { presumed: true }) : progressing;
}

/** What is wrong with the cluster or its Pods, if anything is known to be. */
export function clusterTrouble({ cluster, pods, view, settings }: Attempt): Outcome | undefined {
  if (!cluster) return undefined;
  const propagate = ({ reason = 'ReplicaFailure', message = '' }) =>
    waiting(reason as WaitReason, `RayCluster ${cluster.metadata.name}: ${message}`, {
      blockers: [blocker(cluster)],
    });
  const failure = trueCondition(cluster.status?.conditions, 'ReplicaFailure');
  if (failure) return propagate(failure);
  const gang = gangWait(view, cluster, pods, settings.cluster);
  const [own] = publishedWaits(cluster, { notes: false });
  return gang ?? podTrouble(view, pods) ?? (own && propagate(own));
}

/** A sentence to append, if the head is in trouble. On a lost Node it still seems to run. */
export function headTroubleText(attempt: Attempt): string {
  const { head, cluster, view } = attempt;
  if (head.pod && hasTerminated(head.pod, cluster))
    return ` ${describeTermination(head.pod, cluster)}`;
  const trouble = head.pod && head.run ? podTrouble(view, [head.pod]) : clusterTrouble(attempt);
  return trouble?.state === 'waiting' ? ` ${trouble.message}` : '';
}
