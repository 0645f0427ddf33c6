// Checks of the Pods that are queued by their gates.
import { conditionOf, hasStopped, isDeleting, isGated, type Stored } from '../model/objects.js';
import { isQueuedPod, QUEUE_LABEL } from '../scenario/jobs.js';
import { GROUP_LABEL } from '../scenario/pod-groups.js';
import { NAMESPACE, type World } from '../world.js';
import { holdsQuota } from './object-state.js';

function workloadsOfPod(world: World, pod: Stored): Stored[] {
  const name = pod.metadata.labels?.[GROUP_LABEL];
  if (!name) return world.dependents(pod, 'Workload');
  return [world.store.get('Workload', { namespace: NAMESPACE, name }) ?? []].flat();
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
    // Every such Pod ends by itself once it runs.
    if (!isGated(pod) || !workloadsOfPod(world, pod).some(explains))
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
