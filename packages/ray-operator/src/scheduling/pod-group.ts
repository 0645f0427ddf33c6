import type { RayClusterSpec } from '@headway-k8s/api';
import { ensurePodGroup, type GangStep } from '@headway-k8s/api/internal';
import type { View } from '@headway-k8s/core';
import { DONE, inheritedAnnotations } from '../raycluster/companion.js';
import {
  amountsOf,
  batchesOf,
  desiredReplicas,
  leastReplicas,
  workerCount,
} from '../raycluster/size.js';
import type { BatchScheduler, Gang } from './schedulers.js';

function sizeOf(cluster: RayClusterSpec, submitter: Gang['submitter']) {
  const measure = cluster.enableInTreeAutoscaling ? leastReplicas : desiredReplicas;
  const batches = batchesOf(cluster, measure);
  return {
    // A submitter is made only when the rest are ready, so a gang that counted it would never start.
    minMember: 1 + workerCount(cluster, measure),
    minResources: amountsOf(submitter ? [...batches, [submitter, 1]] : batches),
  };
}

/** Without a cluster, the group holds nothing. Pods wait for it to exist, but not for its admission. */
export function keepPodGroup(
  view: View,
  scheduler: BatchScheduler | undefined,
  { owner, cluster, submitter }: Gang,
): GangStep {
  const request = scheduler?.podGroupOf?.(owner);
  if (!scheduler?.podGroups || !request) return DONE;
  return ensurePodGroup(view, { ...scheduler.podGroups, admits: () => true }, owner, {
    ...request,
    ...(cluster ? sizeOf(cluster, submitter) : { minMember: 0, minResources: {} }),
    annotations: inheritedAnnotations(owner),
  });
}
