// How many Pods a spec asks for, and what they add up to.
import type { RayClusterSpec, WorkerGroupSpec } from '@headway-k8s/api';
import { formatQuantity } from '@headway-k8s/core';
import { boundedReplicas, notationsOf, totalOf, type GangMembers } from '@headway-k8s/jobs';
import { podSpecOf } from './spec.js';

/** A number of replicas of a group. */
type ReplicaCount = (group: WorkerGroupSpec) => number;

export const desiredReplicas: ReplicaCount = (group) =>
  group.suspend ? 0 : boundedReplicas(group);

export const minReplicasOf: ReplicaCount = ({ minReplicas }) => minReplicas;

export function podCount(group: WorkerGroupSpec, countReplicas: ReplicaCount): number {
  return group.suspend ? 0 : Math.max(countReplicas(group), 0) * Math.max(group.numOfHosts ?? 1, 0);
}

export function workerCount(spec: RayClusterSpec, countReplicas: ReplicaCount): number {
  const counts = (spec.workerGroupSpecs ?? []).map((group) => podCount(group, countReplicas));
  return Math.min(
    counts.reduce((sum, count) => sum + count, 0),
    2 ** 31 - 1,
  );
}

export function membersOf(spec: RayClusterSpec, countReplicas: ReplicaCount): GangMembers[] {
  const workers = (spec.workerGroupSpecs ?? []).map((group) => ({
    spec: podSpecOf(group),
    count: podCount(group, countReplicas),
  }));
  return [{ spec: podSpecOf(spec.headGroupSpec), count: 1 }, ...workers];
}

/** A total for the status. As in KubeRay, it leaves out init containers, and has the first amount's notation. */
export function desiredTotal(
  members: readonly GangMembers[],
  counts: (resource: string) => boolean,
): string {
  const present = members.flatMap(({ spec: { containers }, count }) =>
    count > 0 ? { spec: { containers }, count } : [],
  );
  const counted = [...totalOf(present)].filter(([name]) => counts(name));
  const [first = ''] = counted[0] ?? [];
  const total = counted.reduce((sum, [, quantity]) => sum + quantity, 0n);
  return formatQuantity(first, total, notationsOf(present).get(first));
}
