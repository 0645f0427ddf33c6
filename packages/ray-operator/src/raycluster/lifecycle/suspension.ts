import type { RayCluster } from '@headway-k8s/api';
import { isDeleting, progressing, settled } from '@headway-k8s/core';
import type { Outcome, Pod, View, Write } from '@headway-k8s/core';
import { isSuspended, rayClusterKind } from '@headway-k8s/jobs';
import { releaseClusterGang } from '../../scheduling/cluster-gang.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import { removePods } from '../pods/plan.js';
import { terminationWait } from '../pods/waits.js';
import type { ClusterStatusDraft } from './status.js';

/** Once begun, a suspension runs to its end, so that no cluster is half old and half new. */
export function isSuspending(cluster: RayCluster, status: ClusterStatusDraft): boolean {
  return isSuspended(rayClusterKind, cluster) || status.was('RayClusterSuspending');
}

export function suspend(
  view: View,
  cluster: RayCluster,
  pods: readonly Pod[],
  status: ClusterStatusDraft,
  settings: ClusterSettings,
): { readonly outcome: Outcome; readonly writes: readonly Write[] } {
  const isEmpty = pods.length === 0;
  status.set('RayClusterSuspending', !isEmpty);
  status.set('RayClusterSuspended', isEmpty);
  if (isEmpty) {
    status.set(
      'RayClusterProvisioned',
      false,
      'RayClusterPodsProvisioning',
      'The cluster has been suspended.',
    );
    if (cluster.spec?.suspend) status.enter('suspended');
    return { outcome: settled, writes: releaseClusterGang(view, cluster, settings) };
  }
  const left = status.was('RayClusterSuspending') ? pods.filter((pod) => !isDeleting(pod)) : [];
  const writes = removePods(left, 'The cluster is suspended.');
  return { outcome: terminationWait(view, pods) ?? progressing, writes };
}

export function resume(status: ClusterStatusDraft): void {
  status.set('RayClusterSuspending', false);
  status.set('RayClusterSuspended', false);
}
