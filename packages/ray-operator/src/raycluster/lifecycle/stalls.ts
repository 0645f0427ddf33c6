// How a RayCluster restarts and suspends when the stall policy says so. It has no failed state.
import { RayJob, RayService, type RayCluster } from '@headway-k8s/api';
import { controllerOf, trueCondition } from '@headway-k8s/core';
import type { JobControls, Pod, View } from '@headway-k8s/core';
import { jobControls, otherManagerOf, rayClusterKind } from '@headway-k8s/jobs';
import {
  belongsTo,
  hasAutoscalingMinimum,
  isHead,
  isReady,
  isReadyNow,
  podsOf,
} from '../pods/pod-state.js';
import { ClusterStatusDraft } from './status.js';

/**
 * Whether a cluster can do work: it is ready, or it autoscales and so works with whatever workers
 * it gets.
 */
export function isUsable(cluster: RayCluster, pods: readonly Pod[]): boolean {
  if (isReadyNow(cluster, pods) || hasAutoscalingMinimum(cluster, pods)) return true;
  const wasReady = trueCondition(cluster.status?.conditions, 'RayClusterProvisioned');
  const hasHead = pods.some((pod) => isHead(pod) && isReady(pod));
  return Boolean(cluster.spec?.enableInTreeAutoscaling && wasReady && hasHead);
}

export function clusterControls(
  cluster: RayCluster,
  view: View,
): JobControls<RayCluster> | undefined {
  if (otherManagerOf(rayClusterKind, cluster)) return undefined;
  const pods = () => podsOf(view, cluster.metadata).filter((pod) => belongsTo(cluster, pod));
  const isPartOfJob = [RayJob, RayService].some(({ kind }) => kind === controllerOf(cluster)?.kind);
  const controls = jobControls(rayClusterKind, cluster, view, pods);
  return {
    ...controls,
    phase: isPartOfJob ? 'other' : controls.phase,
    tolerates: () => isUsable(cluster, pods()),
    // Every container counts, as a cluster waits for its Pods to be ready.
    isMain: () => true,
    logsTo: "Ray's output goes to files, and not to its Pods' logs",
    // A suspension runs to its end, and then the cluster starts again, as its spec says.
    restart({ message }) {
      const status = new ClusterStatusDraft(cluster, view);
      if (status.was('RayClusterSuspending')) return undefined;
      status.set('RayClusterSuspending', true, 'Stalled', message);
      return status.decided();
    },
  };
}
