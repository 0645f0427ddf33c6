import { QueueLabel } from '@headway-k8s/api';
import {
  blocker,
  byName,
  hasEnded,
  hasLabel,
  isDeleting,
  Node,
  Pod,
  podTrouble,
  waiting,
  warningEvents,
  type Outcome,
  type Use,
  type View,
} from '@headway-k8s/core';

export const POD_USES: readonly Use[] = [
  { kind: Pod, watch: hasLabel(QueueLabel.podJobUid) },
  { kind: Node, watch: true },
  warningEvents,
];

const MAX_NAMED = 3;

/** A terminating Pod still has its Node's resources, so it counts. */
export function livePods(namespace: string | undefined, jobUid: string, view: View): Pod[] {
  return view
    .list(Pod, { namespace, labels: { [QueueLabel.podJobUid]: jobUid } })
    .filter((pod) => !hasEnded(pod));
}

export function waitingToStop(pods: readonly Pod[], view: View): Outcome {
  const named = pods.toSorted(byName).slice(0, MAX_NAMED);
  const names = named.map(({ metadata }) => metadata.name).join(', ');
  const more = pods.length > named.length ? ` and ${pods.length - named.length} more` : '';
  const trouble = podTrouble(view, pods.filter(isDeleting));
  const cause = trouble?.state === 'waiting' ? ` ${trouble.message}` : '';
  const message = `Waiting for these Pods to stop, before which no quota is freed: ${names}${more}.${cause}`;
  return waiting('PodsNotStopped', message, { blockers: named.map(blocker) });
}
