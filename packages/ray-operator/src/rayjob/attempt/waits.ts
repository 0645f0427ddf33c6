// What a RayJob is known to wait for, whatever its state.
import { podTrouble, type Outcome, type Wait } from '@headway-k8s/core';
import { ownWaitOf, presumedOutcome } from '../../common/published-wait.js';
import { clusterTroubleOf } from '../../raycluster/owner/trouble.js';
import { describeTermination, hasTerminated } from '../../raycluster/pods/pod-state.js';
import type { Attempt } from './attempt.js';

export const publishedWait = ({ job }: Attempt): Pick<Wait, 'reason' | 'message'> | undefined =>
  ownWaitOf(job);

export const whileUnanswered = ({ job }: Attempt): Outcome => presumedOutcome(job);

export function clusterTrouble({ cluster, pods, view, settings }: Attempt): Outcome | undefined {
  return cluster && clusterTroubleOf(view, cluster, pods, settings.cluster);
}

/** A sentence to append, if the head is in trouble. On a lost Node it still seems to run. */
export function headTroubleText(attempt: Attempt): string {
  const { head, cluster, view } = attempt;
  if (head.pod && hasTerminated(head.pod, cluster))
    return ` ${describeTermination(head.pod, cluster)}`;
  const trouble = head.pod && head.run ? podTrouble(view, [head.pod]) : clusterTrouble(attempt);
  return trouble?.state === 'waiting' ? ` ${trouble.message}` : '';
}
