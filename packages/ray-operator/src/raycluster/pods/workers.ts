import { RayLabel, type RayCluster, type WorkerGroupSpec } from '@headway-k8s/api';
import { elapsed, isDeleting, type Pod } from '@headway-k8s/core';
import { shortLabel } from '../../cluster-spec/names.js';
import { desiredReplicas, podCount } from '../../cluster-spec/size.js';
import { backoffOf } from './backoff.js';
import { removePods, type GroupPlan, type RayClusterContext } from './plan.js';
import { describeTermination, hasTerminated, isReady, isRunning, workersOf } from './pod-state.js';
import type { GroupRecord } from './record.js';
import {
  isComplete,
  lowestFree,
  missingHosts,
  replicasOf,
  type WorkerReplica,
} from './replicas.js';

/** The most Pods to create for a group at once, as a pass sends no more writes than this. */
const MAX_CREATIONS = 250;
/** The most multi-host replicas to create at once, which bounds the record's size. */
const MAX_FORMING = 32;
/** A Pod that outlives its grace period by this much is replaced without waiting for it. */
const TEARDOWN_SECONDS = 5;

function deletionReason(
  cluster: RayCluster,
  replica: WorkerReplica,
  hosts: number,
  named: ReadonlySet<string>,
  kept: ReadonlySet<Pod>,
): string | undefined {
  const { pods } = replica;
  if (pods.some(({ metadata }) => named.has(metadata.name)))
    return 'The group asks for it in workersToDelete.';
  const terminated = pods.find((pod) => hasTerminated(pod, cluster) && !isDeleting(pod));
  if (terminated && !pods.some((pod) => kept.has(pod)))
    return describeTermination(terminated, cluster);
  return isComplete(replica, hosts) ? undefined : `Replica ${replica.name} is no longer whole.`;
}

/** How healthy a replica is. The lowest is deleted first when a group shrinks. */
function healthRank(cluster: RayCluster, { pods }: WorkerReplica, hosts: number): number {
  if (pods.length < hosts || pods.some((pod) => hasTerminated(pod, cluster))) return 0;
  return pods.every(isReady) ? 3 : pods.every(isRunning) ? 2 : 1;
}

function surplusOf(
  { cluster, settings }: RayClusterContext,
  replicas: readonly WorkerReplica[],
  desired: number,
  hosts: number,
): WorkerReplica[] {
  if (replicas.length <= desired) return [];
  // Only the autoscaler knows which workers are idle.
  const mayChoose = !cluster.spec.enableInTreeAutoscaling || settings.deleteSurplus;
  // A create that succeeds after it timed out leaves two replicas with one index.
  const holders = new Map(replicas.map((replica) => [replica.index, replica]));
  const isDuplicate = (replica: WorkerReplica) => Number(holders.get(replica.index) !== replica);
  return replicas
    .map((replica) => ({ replica, rank: healthRank(cluster, replica, hosts) }))
    .filter(({ rank }) => mayChoose || rank === 0)
    .sort(
      (a, b) =>
        a.rank - b.rank ||
        isDuplicate(b.replica) - isDuplicate(a.replica) ||
        b.replica.index - a.replica.index,
    )
    .slice(0, replicas.length - desired)
    .map(({ replica }) => replica);
}

export function planWorkers(
  context: RayClusterContext,
  group: WorkerGroupSpec,
  stored: GroupRecord,
): GroupPlan {
  const { view, settings, cluster, pods: all } = context;
  const isIndexed = settings.gates.RayMultiHostIndexing;
  const hosts = isIndexed ? Math.max(group.numOfHosts ?? 1, 1) : 1;
  const desired = podCount(group, desiredReplicas) / hosts;
  const pods = workersOf(all, group.groupName);
  const backoff = backoffOf(context, pods, desired > 0 ? stored.failures : undefined);

  const named = new Set(group.scaleStrategy?.workersToDelete);
  const toDelete = new Map<WorkerReplica, string>();
  const replicas = replicasOf(pods, hosts, stored);
  for (const replica of replicas) {
    const why = deletionReason(cluster, replica, hosts, named, backoff.kept);
    if (why) toDelete.set(replica, why);
  }
  const remaining = replicas.filter((replica) => !toDelete.has(replica));
  for (const replica of surplusOf(context, remaining, desired, hosts))
    toDelete.set(replica, `Group ${group.groupName} has more than it needs.`);

  const isOverdue = ({ metadata }: Pod) =>
    elapsed(view, metadata.deletionTimestamp, TEARDOWN_SECONDS);
  const placed = replicas.filter(
    (replica) => !toDelete.has(replica) || !replica.pods.every(isOverdue),
  );
  const forming = replicas.filter(
    (one) => one.isForming && !toDelete.has(one) && one.pods.length < hosts,
  );
  const room = hosts > 1 ? MAX_FORMING - forming.length : MAX_CREATIONS;
  const lacking = Math.min(desired - placed.length, room);
  const indexes = lacking > 0 ? lowestFree(new Set(placed.map(({ index }) => index)), lacking) : [];
  // A multi-host replica is stored first, and its Pods are made by the next pass.
  const begun =
    hosts > 1
      ? indexes.map((index) => ({
          name: shortLabel(`${group.groupName}-${view.random(5)}`),
          index,
        }))
      : [];
  const toForm = [...forming.map(({ name, index }) => ({ name, index })), ...begun];

  const byCause = new Map<string, Pod[]>();
  for (const [{ pods }, why] of toDelete) {
    const alike = byCause.get(why) ?? [];
    alike.push(...pods.filter((pod) => !isDeleting(pod)));
    byCause.set(why, alike);
  }
  return {
    removals: [...byCause].flatMap(([why, pods]) => removePods(pods, why)),
    creations:
      hosts > 1
        ? forming
            .flatMap((replica) => missingHosts(replica, hosts, MAX_CREATIONS))
            .slice(0, MAX_CREATIONS)
        : indexes.map((index): Record<string, string> =>
            isIndexed ? { [RayLabel.replicaIndex]: String(index) } : {},
          ),
    record: { failures: backoff.failures, forming: toForm.length > 0 ? toForm : undefined },
    failing: backoff.wait,
  };
}
