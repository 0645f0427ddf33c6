import {
  patchStatus,
  Pod,
  remove,
  timestamp,
  trueCondition,
  type View,
  type Write,
} from '@headway-k8s/core';
import { isPodActive } from '@headway-k8s/jobs';
import { topologyKeyOf } from '../spec/exclusive-placement.js';
import { isLeader, leadersDomain } from './leader.js';

const DISRUPTED = 'DisruptionTarget';

/** Deletes a Job's followers that are held to another domain than their leader's. */
export function repairPlacement(view: View, podsOfJob: readonly Pod[]): Write[] {
  const leader = podsOfJob.find((pod) => isLeader(pod) && isPodActive(pod));
  const key = leader && topologyKeyOf(leader.metadata);
  if (key === undefined) return [];
  const { value } = leadersDomain(view, podsOfJob, key);
  if (value === undefined) return [];
  return podsOfJob
    .filter((pod) => isPodActive(pod) && !isLeader(pod) && pod.spec.nodeSelector?.[key] !== value)
    .map((pod) =>
      // The Pod gets DisruptionTarget before it is deleted, so that a podFailurePolicy can ignore
      // it.
      trueCondition(pod.status?.conditions, DISRUPTED) ? remove(Pod, pod) : mark(view, pod),
    );
}

function mark(view: View, pod: Pod): Write {
  const others = pod.status?.conditions?.filter(({ type }) => type !== DISRUPTED) ?? [];
  const condition = {
    type: DISRUPTED,
    status: 'True',
    reason: 'ExclusivePlacementViolation',
    message: "The Pod is not in the topology domain of its Job's leader.",
    lastTransitionTime: timestamp(view.now()),
  };
  return patchStatus(Pod, pod, { conditions: [...others, condition] });
}
