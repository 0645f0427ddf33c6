import type { RayCluster } from '@headway-k8s/api';
import { blocker, publishedWaits, trueCondition, waiting } from '@headway-k8s/core';
import type { Outcome, Pod, View, WaitReason } from '@headway-k8s/core';
import { troubleUnlessIdle } from '@headway-k8s/jobs';
import { gangWait } from '../../scheduling/cluster-gang.js';
import type { ClusterSettings } from '../../settings/cluster.js';

/** What is wrong with a cluster or its Pods, if anything is known to be, as a wait of its owner. */
export function clusterTroubleOf(
  view: View,
  cluster: RayCluster,
  pods: readonly Pod[],
  settings: ClusterSettings,
): Outcome | undefined {
  const propagate = ({ reason = 'ReplicaFailure', message = '' }) =>
    waiting(reason as WaitReason, `RayCluster ${cluster.metadata.name}: ${message}`, {
      blockers: [blocker(cluster)],
    });
  const failure = trueCondition(cluster.status?.conditions, 'ReplicaFailure');
  if (failure) return propagate(failure);
  const gang = gangWait(view, cluster, pods, settings);
  const [own] = publishedWaits(cluster, { notes: false });
  return gang ?? troubleUnlessIdle(view, pods) ?? (own && propagate(own));
}
