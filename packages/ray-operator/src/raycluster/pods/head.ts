import type { RayCluster } from '@headway-k8s/api';
import { isDeleting, type Pod } from '@headway-k8s/core';
import { backoffOf } from './backoff.js';
import { removePods, type GroupPlan, type RayClusterContext } from './plan.js';
import { describeTermination, hasTerminated, isHead, isReady, isRunning } from './pod-state.js';
import type { GroupRecord } from './record.js';

const rankOf = (pod: Pod, cluster: RayCluster) =>
  isDeleting(pod) ? 4 : hasTerminated(pod, cluster) ? 3 : isReady(pod) ? 0 : isRunning(pod) ? 1 : 2;

/**
 * The head Pods, with the one to keep first: the healthiest, then the oldest, which workers have
 * joined.
 */
export function headsOf(pods: readonly Pod[], cluster: RayCluster): Pod[] {
  const age = (a: Pod, b: Pod) =>
    Date.parse(a.metadata.creationTimestamp) - Date.parse(b.metadata.creationTimestamp);
  // Creation times are in whole seconds, so a tie goes to the head that the status names.
  const known = ({ metadata }: Pod) => Number(metadata.name === cluster.status?.head?.podName);
  return pods
    .filter(isHead)
    .sort((a, b) => rankOf(a, cluster) - rankOf(b, cluster) || age(a, b) || known(b) - known(a));
}

/** A head is replaced only once it is gone, however long that takes: two would split the cluster. */
export function planHead(context: RayClusterContext, stored: GroupRecord): GroupPlan {
  const { cluster, pods } = context;
  const [head, ...surplus] = headsOf(pods, cluster);
  const { failures, kept, wait } = backoffOf(context, head ? [head] : [], stored.failures);
  return {
    removals: [
      ...(head && hasTerminated(head, cluster) && !kept.has(head)
        ? removePods([head], describeTermination(head, cluster))
        : []),
      ...removePods(
        surplus.filter((pod) => !isDeleting(pod)),
        'A cluster has one head.',
      ),
    ],
    creations: head ? [] : [{}],
    record: { failures },
    failing: wait,
  };
}
