import type { KubeObject, Outcome, Pod, View, Write } from '@headway-k8s/core';
import { partlyScheduled, podGroupWait, releasePodGroup, type Step } from '@headway-k8s/jobs';
import type { CheckedCluster } from '../cluster-spec/spec.js';
import { reconcilePodGroup } from './pod-group.js';
import { jobOf, type SchedulingSettings } from './schedulers.js';

/** Reconciles a cluster's PodGroup, unless a RayJob made the cluster, and so owns the PodGroup. */
export function reconcileClusterGang(
  view: View,
  cluster: CheckedCluster,
  settings: SchedulingSettings,
): Step {
  return jobOf(cluster)
    ? {}
    : reconcilePodGroup(view, settings, { owner: cluster, cluster: cluster.spec });
}

export function releaseClusterGang(
  view: View,
  cluster: KubeObject,
  { scheduler }: SchedulingSettings,
): Write[] {
  const name = scheduler?.podGroupOf?.(cluster)?.name;
  return scheduler?.podGroups && name
    ? releasePodGroup(view, scheduler.podGroups, cluster, name)
    : [];
}

/** What the scheduler says of the cluster's PodGroup, if it has not admitted it and a Pod has no Node. */
export function gangWait(
  view: View,
  cluster: KubeObject,
  pods: readonly Pod[],
  { scheduler }: SchedulingSettings,
): Outcome | undefined {
  if (pods.every(({ spec }) => spec.nodeName)) return undefined;
  const groups = scheduler?.podGroups;
  const name = scheduler?.podGroupOf?.(cluster)?.name;
  if (!groups || !name || view.notInstalled(groups.kind)) return undefined;
  const group = view.get(groups.kind, { name, namespace: cluster.metadata.namespace });
  const wait = group && podGroupWait(groups, group);
  return partlyScheduled(wait, pods) ?? wait;
}
