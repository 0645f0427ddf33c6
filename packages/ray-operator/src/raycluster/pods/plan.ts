import { controllerReference, create, Pod, remove } from '@headway-k8s/core';
import type { Labels, Outcome, View, Write } from '@headway-k8s/core';
import type { CheckedCluster } from '../../cluster-spec/spec.js';
import { eventOptions } from '../../common/children.js';
import { joinGang } from '../../scheduling/schedulers.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import type { RayPod } from '../template/ray-pod.js';
import { isHead } from './pod-state.js';
import type { GroupRecord } from './record.js';

export interface RayClusterContext {
  readonly view: View;
  readonly settings: ClusterSettings;
  readonly cluster: CheckedCluster;
  /** The Pods that belong to the cluster. */
  readonly pods: readonly Pod[];
}

/** What one group needs done. */
export interface GroupPlan {
  readonly removals: readonly Write[];
  /** The further labels of each Pod to create. */
  readonly creations: readonly Labels[];
  readonly record: GroupRecord;
  /** Set while its Pods keep failing at their start. */
  readonly failing?: Outcome;
}

const nounOf = (head: boolean) => (head ? 'HeadPod' : 'WorkerPod');

/** Deletes Pods, with one Event for them all. */
export function removePods(pods: readonly Pod[], why: string): Write[] {
  const count = pods.length === 1 ? `Pod ${pods[0]?.metadata.name ?? ''}` : `${pods.length} Pods`;
  return pods.map((pod, index) => {
    const { announce, refusedAs } = eventOptions(
      'Delete',
      nounOf(isHead(pod)),
      `Deleting ${count}. ${why}`,
    );
    return remove(Pod, pod, { refusedAs, announce: index === 0 ? announce : [] });
  });
}

export function createPods(
  { cluster, settings }: RayClusterContext,
  task: string,
  pod: RayPod,
  creations: readonly Labels[],
): Write[] {
  joinGang(settings, { owner: cluster, cluster: cluster.spec }, task, pod);
  const { announce, refusedAs } = eventOptions(
    'Create',
    nounOf(isHead(pod)),
    `Creating the missing Pods of group ${task}.`,
  );
  const ownerReferences = [controllerReference(cluster)];
  return creations.map((labels, index) => {
    const metadata = {
      ...pod.metadata,
      ownerReferences,
      labels: { ...pod.metadata.labels, ...labels },
    };
    return create(
      Pod,
      { metadata, spec: pod.spec },
      { refusedAs, announce: index === 0 ? announce : [] },
    );
  });
}
