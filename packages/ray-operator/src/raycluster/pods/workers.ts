import { RayLabel, type WorkerGroupSpec } from '@headway-k8s/api';
import { elapsed, isDeleting, type Pod } from '@headway-k8s/core';
import { shortLabel } from '../../cluster-spec/names.js';
import { desiredReplicas, podCount } from '../../cluster-spec/size.js';
import { specHash } from '../../cluster-spec/spec-hash.js';
import { backoffOf } from './backoff.js';
import { removePods, type GroupPlan, type Pass } from './plan.js';
import { deathOf, isDead, isReady, isRunning, workersOf } from './pod-state.js';
import type { GroupRecord } from './record.js';
import { isWhole, lowestFree, missingHosts, replicasOf, type Replica } from './replicas.js';

/** A pass sends no more writes than this. */
const MAX_BIRTHS = 250;
/** Bounds the record. */
const MAX_FORMING = 32;
/** A Pod that outlives its grace period by this much gives up its place. */
const TEARDOWN_SECONDS = 5;

function whyDoomed(
  replica: Replica,
  hosts: number,
  named: ReadonlySet<string>,
  kept: ReadonlySet<Pod>,
): string | undefined {
  const { pods } = replica;
  if (pods.some(({ metadata }) => named.has(metadata.name)))
    return 'The group asks for it in workersToDelete.';
  const dead = pods.find((pod) => isDead(pod) && !isDeleting(pod));
  if (dead && !pods.some((pod) => kept.has(pod))) return deathOf(dead);
  return isWhole(replica, hosts) ? undefined : `Replica ${replica.name} is no longer whole.`;
}

/** The lowest goes first when a group shrinks. */
function worthOf({ pods }: Replica, hosts: number): number {
  if (pods.length < hosts || pods.some(isDead)) return 0;
  return pods.every(isReady) ? 3 : pods.every(isRunning) ? 2 : 1;
}

export function planWorkers(
  { view, settings, cluster, pods: all }: Pass,
  group: WorkerGroupSpec,
  stored: GroupRecord,
): GroupPlan {
  const isIndexed = settings.gates.RayMultiHostIndexing;
  const hosts = isIndexed ? Math.max(group.numOfHosts ?? 1, 1) : 1;
  const desired = podCount(group, desiredReplicas) / hosts;
  const pods = workersOf(all, group.groupName);
  const backoff = backoffOf(view, pods, desired > 0 ? stored.failures : undefined, () =>
    specHash(cluster.spec),
  );

  const named = new Set(group.scaleStrategy?.workersToDelete);
  const doomed = new Map<Replica, string>();
  const replicas = replicasOf(pods, hosts, stored);
  for (const replica of replicas) {
    const why = whyDoomed(replica, hosts, named, backoff.kept);
    if (why) doomed.set(replica, why);
  }
  const standing = replicas.filter((replica) => !doomed.has(replica));
  // Only the autoscaler knows which workers are idle.
  const mayChoose = !cluster.spec.enableInTreeAutoscaling || settings.deleteSurplus;
  // A create that lands after it was given up on leaves two replicas with one index.
  const holders = new Map(standing.map((replica) => [replica.index, replica]));
  const isTwin = (replica: Replica) => Number(holders.get(replica.index) !== replica);
  const surplus = standing
    .filter((replica) => mayChoose || worthOf(replica, hosts) === 0)
    .sort(
      (a, b) => worthOf(a, hosts) - worthOf(b, hosts) || isTwin(b) - isTwin(a) || b.index - a.index,
    )
    .slice(0, Math.max(standing.length - desired, 0));
  for (const replica of surplus)
    doomed.set(replica, `Group ${group.groupName} has more than it needs.`);

  const isOverdue = ({ metadata }: Pod) =>
    elapsed(view, metadata.deletionTimestamp, TEARDOWN_SECONDS);
  const placed = replicas.filter(
    (replica) => !doomed.has(replica) || !replica.pods.every(isOverdue),
  );
  const forming = replicas.filter(
    (one) => one.isForming && !doomed.has(one) && one.pods.length < hosts,
  );
  const room = hosts > 1 ? MAX_FORMING - forming.length : MAX_BIRTHS;
  const indexes = lowestFree(
    new Set(placed.map(({ index }) => index)),
    Math.min(desired - placed.length, room),
  );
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
  for (const [{ pods }, why] of doomed) {
    const alike = byCause.get(why) ?? [];
    alike.push(...pods.filter((pod) => !isDeleting(pod)));
    byCause.set(why, alike);
  }
  return {
    removals: [...byCause].flatMap(([why, pods]) => removePods(pods, why)),
    births:
      hosts > 1
        ? forming
            .flatMap((replica) => missingHosts(replica, hosts, MAX_BIRTHS))
            .slice(0, MAX_BIRTHS)
        : indexes.map((index): Record<string, string> =>
            isIndexed ? { [RayLabel.replicaIndex]: String(index) } : {},
          ),
    record: { failures: backoff.failures, forming: toForm.length > 0 ? toForm : undefined },
    failing: backoff.wait,
  };
}
