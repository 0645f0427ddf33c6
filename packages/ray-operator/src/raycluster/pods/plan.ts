import { controllerReference, create, Pod, remove } from '@headway-k8s/core';
import type { Labels, Outcome, View, Write } from '@headway-k8s/core';
import type { Cluster } from '../../cluster-spec/spec.js';
import { told } from '../../common/children.js';
import { joinGang } from '../../scheduling/schedulers.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import type { RayPod } from '../template/ray-pod.js';
import { isHead } from './pod-state.js';
import type { GroupRecord } from './record.js';

export interface Pass {
  readonly view: View;
  readonly settings: ClusterSettings;
  readonly cluster: Cluster;
  /** The cluster's own. */
  readonly pods: readonly Pod[];
}

/** What one group needs done. */
export interface GroupPlan {
  readonly removals: readonly Write[];
  /** The further labels of each Pod to create. */
  readonly births: readonly Labels[];
  readonly record: GroupRecord;
  /** Set while its Pods keep dying. */
  readonly failing?: Outcome;
}

const nounOf = (head: boolean) => (head ? 'HeadPod' : 'WorkerPod');

/** One Event tells of them all. */
export function removePods(pods: readonly Pod[], why: string): Write[] {
  const count = pods.length === 1 ? `Pod ${pods[0]?.metadata.name ?? ''}` : `${pods.length} Pods`;
  return pods.map((pod, index) => {
    const { announce, refusedAs } = told(
      'Delete',
      nounOf(isHead(pod)),
      `Deleting ${count}. ${why}`,
    );
    return remove(Pod, pod, { refusedAs, announce: index === 0 ? announce : [] });
  });
}

export function createPods(
  { cluster, settings }: Pass,
  task: string,
  pod: RayPod,
  births: readonly Labels[],
): Write[] {
  joinGang(settings.scheduler, { owner: cluster, cluster: cluster.spec }, task, pod);
  const { announce, refusedAs } = told(
    'Create',
    nounOf(isHead(pod)),
    `Creating the missing Pods of group ${task}.`,
  );
  const ownerReferences = [controllerReference(cluster)];
  return births.map((labels, index) => {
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
