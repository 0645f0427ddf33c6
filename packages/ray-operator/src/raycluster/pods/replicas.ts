import { RayLabel } from '@headway-k8s/api';
import { isDeleting, type Labels, type Pod } from '@headway-k8s/core';
import type { GroupRecord } from './record.js';

/** Pods that come and go together. With one host, that is one Pod. */
export interface WorkerReplica {
  readonly name: string;
  readonly index: number;
  readonly pods: readonly Pod[];
  /** Its missing Pods are yet to be created, rather than lost. */
  readonly isForming: boolean;
}

const labelOf = (pod: Pod, key: string) => pod.metadata.labels?.[key];

const replicaOf = (pod: Pod): WorkerReplica => ({
  name: pod.metadata.name,
  index: Number(labelOf(pod, RayLabel.replicaIndex) ?? -1),
  pods: [pod],
  isForming: false,
});

export function replicasOf(
  pods: readonly Pod[],
  hosts: number,
  { forming = [] }: GroupRecord,
): WorkerReplica[] {
  if (hosts === 1) return pods.map(replicaOf);
  const replicas = new Map<string, WorkerReplica & { readonly pods: Pod[] }>(
    forming.map(({ name, index }) => [name, { name, index, pods: [], isForming: true }]),
  );
  for (const pod of pods) {
    const name = labelOf(pod, RayLabel.replicaName) || pod.metadata.name;
    const replica = replicas.get(name) ?? { ...replicaOf(pod), name, pods: [] };
    replica.pods.push(pod);
    replicas.set(name, replica);
  }
  return [...replicas.values()];
}

const hostsOf = (pods: readonly Pod[]) =>
  new Set(pods.map((pod) => Number(labelOf(pod, RayLabel.hostIndex))));

/** Whether a replica has exactly one Pod for each host, or is still being created. */
export function isComplete({ pods, isForming }: WorkerReplica, hosts: number): boolean {
  const distinct = hosts === 1 ? 1 : [...hostsOf(pods)].filter((host) => host < hosts).length;
  return distinct === pods.length && (isForming || distinct === hosts) && !pods.some(isDeleting);
}

/** The labels of each Pod that a multi-host replica lacks. */
export function missingHosts(
  { name, index, pods }: WorkerReplica,
  hosts: number,
  max: number,
): Labels[] {
  return lowestFree(hostsOf(pods), Math.min(hosts - pods.length, max)).map((host) => ({
    [RayLabel.replicaName]: name,
    [RayLabel.replicaIndex]: String(index),
    [RayLabel.hostIndex]: String(host),
  }));
}

export function lowestFree(taken: ReadonlySet<number>, count: number): number[] {
  const free: number[] = [];
  for (let index = 0; free.length < count; index++) if (!taken.has(index)) free.push(index);
  return free;
}
