// Finds a rank that has started again while its peers ran on. Most programs then wait for each other
// for ever, in Pods that all look healthy.
import type { Pod } from '../../objects/built-in-kinds.js';
import { isDeleting, timeOf } from '../../objects/object.js';
import { isMainOf, type JobControls } from '../pods/job-controls.js';
import { isPodSteady } from '../pods/pod-status.js';

export interface RestartedRank {
  readonly pod: string;
  /** When its main container started again. */
  readonly at: number;
}

/** The rank that was last to start again alone. */
export function restartedRank(
  controls: JobControls,
  pods: readonly Pod[],
): RestartedRank | undefined {
  const gang = controls.gang?.();
  const hasRestarted = ({ status }: Pod) =>
    status?.containerStatuses?.some(({ restartCount }) => restartCount > 0);
  if (!gang || !(gang.hasReplacedPod || pods.some((pod) => !isPodSteady(pod) && hasRestarted(pod))))
    return undefined;

  const isMain = isMainOf(controls);
  const ranks = pods.flatMap((pod) => {
    const main = pod.status?.containerStatuses?.find(
      ({ name, state }) => state?.running && isMain(name, pod),
    );
    if (!main || isDeleting(pod)) return [];
    const replacedAt = gang.hasReplacedPod ? timeOf(pod.metadata.creationTimestamp) : 0;
    const leftAt = Math.max(replacedAt, timeOf(main.lastState?.terminated?.finishedAt));
    return [{ pod: pod.metadata.name, at: timeOf(main.state?.running?.startedAt), leftAt }];
  });
  // A launcher starts every rank anew, in the Pods that run by then.
  const firstStart = ranks
    .filter(({ pod }) => pod === (gang.launcher ?? pod))
    .reduce((first, { at }) => Math.min(first, at), Infinity);
  return ranks
    .filter(({ at, leftAt }) => at > firstStart && leftAt > firstStart)
    .sort((a, b) => b.at - a.at || (a.pod < b.pod ? -1 : 1))[0];
}
