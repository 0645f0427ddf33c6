import type { RayClusterSpec } from '@headway-k8s/api';
import type { View } from '@headway-k8s/core';
import { ensurePodGroup, gangResources, type Step } from '@headway-k8s/jobs';
import { desiredReplicas, membersOf, minReplicasOf, workerCount } from '../cluster-spec/size.js';
import { inheritedAnnotations } from '../common/children.js';
import { withAddedContainers } from './added-containers.js';
import type { Gang, SchedulingSettings } from './schedulers.js';

function sizeOf(cluster: RayClusterSpec, submitter: Gang['submitter']) {
  const countReplicas = cluster.enableInTreeAutoscaling ? minReplicasOf : desiredReplicas;
  const members = membersOf(cluster, countReplicas);
  return {
    // A submitter is made only when the rest are ready, so a gang that counted it would never start.
    minMember: 1 + workerCount(cluster, countReplicas),
    minResources: gangResources(submitter ? [...members, { spec: submitter, count: 1 }] : members),
  };
}

/**
 * Reconciles a PodGroup, which is empty without a cluster. Pods wait for it to exist, but not for
 * its admission.
 */
export function reconcilePodGroup(
  view: View,
  { scheduler, sidecars }: SchedulingSettings,
  { owner, cluster, submitter }: Gang,
): Step {
  const request = scheduler?.podGroupOf?.(owner);
  if (!scheduler?.podGroups || !request) return {};
  return ensurePodGroup(view, { ...scheduler.podGroups, admits: () => true }, owner, {
    ...request,
    ...(cluster
      ? sizeOf(withAddedContainers(cluster, sidecars), submitter)
      : { minMember: 0, minResources: {} }),
    annotations: inheritedAnnotations(owner),
  });
}
