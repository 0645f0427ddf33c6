import { RayLabel } from '@headway-k8s/api';
import { podTrouble, type Outcome, type Pod, type View } from '@headway-k8s/core';

/** A RayService's worker is ready only while it has a Serve proxy, which an idle one does not. */
export const mayBeIdle = ({ metadata: { labels = {} }, status }: Pod): boolean =>
  labels[RayLabel.serve] === 'true' &&
  labels[RayLabel.nodeType] === 'worker' &&
  (status?.containerStatuses ?? []).every(({ state }) => state?.running);

/** As `podTrouble`, for Pods that may be a RayService's. An idle worker is in no trouble. */
export function troubleUnlessIdle(view: View, pods: readonly Pod[]): Outcome | undefined {
  const trouble = podTrouble(view, pods);
  if (trouble?.state !== 'waiting' || trouble.reason !== 'PodNotReady') return trouble;
  return podTrouble(
    view,
    pods.filter((pod) => !mayBeIdle(pod)),
  );
}
