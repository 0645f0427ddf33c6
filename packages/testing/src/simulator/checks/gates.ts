// Checks of the Pods that are queued by their gates.
import { conditionOf, hasStopped, isDeleting, isGated, type Stored } from '../model/objects.js';
import { isQueuedPod, QUEUE_LABEL } from '../scenario/jobs.js';
import { GROUP_LABEL, GROUP_SIZE } from '../scenario/pod-groups.js';
import { NAMESPACE, type World } from '../world.js';
import { holdsQuota } from './object-state.js';

function workloadsOfPod(world: World, pod: Stored): Stored[] {
  const name = pod.metadata.labels?.[GROUP_LABEL];
  if (!name) return world.dependents(pod, 'Workload');
  return [world.store.get('Workload', { namespace: NAMESPACE, name }) ?? []].flat();
}

/** A replacement that comes after the rest of its group has gone waits for them, and says so. */
function showsIncompleteGroup(pod: Stored, live: readonly Stored[]): boolean {
  const { labels = {}, annotations = {} } = pod.metadata;
  const group = labels[GROUP_LABEL];
  const members = live.filter(({ metadata }) => metadata.labels?.[GROUP_LABEL] === group);
  return (
    members.length < Number(annotations[GROUP_SIZE]) &&
    members.some(
      ({ metadata }) => metadata.annotations?.['waiting.headway.dev/for'] === 'PodGroupIncomplete',
    )
  );
}

export function checkLiftedGates(world: World): void {
  world.store.listeners.add(({ before, after }) => {
    if (after.kind !== 'Pod' || !before || !isGated(before) || isGated(after)) return;
    world.count('gate lifted');
    if (isQueuedPod(after) && !isDeleting(after) && !workloadsOfPod(world, after).some(holdsQuota))
      world.violate('no job started unadmitted', after);
  });
}

/** `mustWait` tells whether a Workload could not be admitted at present. */
export function checkPodsSettled(
  world: World,
  mustWait: (pod: Stored, workload: Stored) => boolean,
): void {
  const live = world.store.list('Pod').filter((pod) => isQueuedPod(pod) && !hasStopped(pod));
  for (const pod of live) {
    const explains = (workload: Stored) =>
      !holdsQuota(workload) &&
      !conditionOf(workload, 'Finished') &&
      (workload.spec?.active === false || mustWait(pod, workload)) &&
      workload.status?.conditions?.some(({ message }) => message);
    const workloads = workloadsOfPod(world, pod);
    const isExplained =
      workloads.length > 0 ? workloads.some(explains) : showsIncompleteGroup(pod, live);
    // Every such Pod ends by itself once it runs.
    if (!isGated(pod) || !isExplained)
      world.violate(
        'no job hangs in silence',
        pod,
        `in queue ${pod.metadata.labels?.[QUEUE_LABEL] ?? ''}`,
      );
  }
  for (const workload of world.store.list('Workload').filter(holdsQuota))
    if (world.ownerOf(workload)?.kind === 'Pod')
      world.violate('nothing is leaked', workload, 'holds quota');
}
