// YuniKorn has no PodGroup: each Pod describes the whole gang in an annotation.
import type { RayClusterSpec } from '@headway-k8s/api';
import type { PodSpec } from '@headway-k8s/core';
import { gangResources } from '@headway-k8s/jobs';
import { HEAD_GROUP } from '../cluster-spec/names.js';
import { minReplicasOf, podCount } from '../cluster-spec/size.js';
import { podSpecOf } from '../cluster-spec/spec.js';

export const TASK_GROUPS = 'yunikorn.apache.org/task-groups';
export const SUBMITTER_GROUP = 'submittergroup';

function taskGroup(name: string, minMember: number, spec: PodSpec) {
  const { nodeSelector, tolerations, affinity } = spec;
  return {
    name,
    minMember,
    minResource: gangResources([{ spec, count: 1 }]),
    nodeSelector,
    tolerations,
    affinity,
  };
}

export function taskGroupsOf(cluster: RayClusterSpec, submitter: PodSpec | undefined): string {
  return JSON.stringify([
    taskGroup(HEAD_GROUP, 1, podSpecOf(cluster.headGroupSpec)),
    ...(cluster.workerGroupSpecs ?? []).map((group) =>
      taskGroup(group.groupName, podCount(group, minReplicasOf), podSpecOf(group)),
    ),
    ...(submitter ? [taskGroup(SUBMITTER_GROUP, 1, submitter)] : []),
  ]);
}
