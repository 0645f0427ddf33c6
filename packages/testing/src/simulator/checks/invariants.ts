// Invariants that are checked after every write by an operator, whatever the faults.
import {
  conditionOf,
  controllerOf,
  hasStopped,
  isDeleting,
  isMap,
  type Stored,
} from '../model/objects.js';
import type { Change } from '../model/store.js';
import { isJob, UNKNOWN, isQueuedPod } from '../scenario/jobs.js';
import { UNRELATED } from '../scenario/user.js';
import type { World } from '../world.js';
import {
  cpusOf,
  holdingWorkloads,
  holdsQuota,
  isQueued,
  isSuspended,
  limitsOf,
  terminalStateOf,
  usageOf,
  replacedBy,
} from './object-state.js';

/**
 * The longest that a cache can be behind, with a frozen process, a lagging watch and a slow list.
 */
const MAX_STALENESS_MS = 120_000;

function unknownFieldsIn(value: unknown, path = ''): string[] {
  if (!isMap(value) && !Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, part]) =>
    key === UNKNOWN ? [`${path}=${String(part)}`] : unknownFieldsIn(part, `${path}.${key}`),
  );
}

export function checkInvariants(world: World, operators: ReadonlySet<string>): void {
  const { store, time } = world;
  /** Earlier versions of each object, which an operator's cache may still hold. */
  const past = new Map<string, { readonly object: Stored; readonly until: number }[]>();
  const recentVersions = (object: Stored) => [
    object,
    ...(past.get(object.metadata.uid) ?? [])
      .filter(({ until }) => until + MAX_STALENESS_MS > time.elapsed)
      .map((one) => one.object),
  ];

  function checkAdmission(workload: Stored): void {
    const name = workload.status?.admission?.clusterQueue;
    const highest = (queue: Stored, limit: 'nominal' | 'withBorrowing') =>
      Math.max(...recentVersions(queue).map((one) => limitsOf(one)[limit]));
    const queues = store.list('ClusterQueue');
    const own = queues.find(({ metadata }) => metadata.name === name);
    const total = queues.reduce((sum, queue) => sum + highest(queue, 'nominal'), 0);
    // A job that restarts takes back the quota that it had freed, and is evicted if that is in use.
    const retaken = holdingWorkloads(world)
      .filter((one) => conditionOf(one, 'headway.dev/QuotaRetaken'))
      .reduce((sum, one) => sum + cpusOf(one) - Math.min(...recentVersions(one).map(cpusOf)), 0);
    const exceeds = (limit: number, queue?: string) => usageOf(world, queue) - retaken > limit;
    if (!own || exceeds(highest(own, 'withBorrowing'), name) || exceeds(total))
      world.violate(
        'no admission past the limits',
        workload,
        `takes its cohort to ${usageOf(world)} of ${total}, and its queue to ${usageOf(world, name)}`,
      );
  }

  function checkNewChild(child: Stored): void {
    const owner = world.ownerOf(child);
    // A tenant adds children and owners of its own.
    if (!owner || world.hasTenant) return;
    // A service has two clusters during an upgrade.
    if (owner.kind === 'RayService' && child.kind === 'RayCluster') return;
    const siblings = world
      .dependents(owner, child.kind)
      .filter(
        (one) => !isDeleting(one) && !hasStopped(one) && !terminalStateOf(one) && !replacedBy(one),
      );
    if (child.kind === 'Workload' && controllerOf(owner))
      world.violate('no Workload for a child', child);
    if ((child.kind === 'Workload' || child.kind === 'RayCluster') && siblings.length > 1)
      world.violate('no duplicate child', child);
    // A create that is stored after the client gave up can make a surplus Pod, so only the final
    // check applies.
    if (child.kind !== 'Pod' || owner.kind !== 'RayCluster' || world.hasLatePod) return;
    const typeOf = ({ metadata }: Stored) => metadata.labels?.['ray.io/node-type'];
    const workers = Math.max(
      ...recentVersions(owner).map(({ spec }) => spec?.workerGroupSpecs?.[0]?.replicas ?? 0),
    );
    if (
      siblings.filter((one) => typeOf(one) === typeOf(child)).length >
      (typeOf(child) === 'head' ? 1 : workers)
    )
      world.violate('no duplicate child', child);
  }

  function checkDeletion(object: Stored): void {
    const ttl = (object.spec?.runPolicy ?? object.spec)?.ttlSecondsAfterFinished;
    const isExpired =
      isJob(object) && ttl !== undefined && terminalStateOf(object) && object.kind !== 'RayJob';
    const isForeign = object.metadata.annotations?.[UNRELATED] !== undefined;
    // Of what a tenant has orphaned, the queue deletes a Pod that has no Node to be stopped on, and
    // a Workload of its own that holds no quota.
    const isIdle = object.kind === 'Workload' && !holdsQuota(object);
    if (world.hasTenant && (object.kind === 'Pod' || isIdle)) return;
    // The queue makes a Node's history, and deletes it once it is empty.
    if (object.kind === 'NodeHistory') return;
    // A queued Pod is stopped by its deletion.
    if (isQueuedPod(object)) return;
    if (isForeign || (!isExpired && !object.metadata.ownerReferences))
      world.violate("nothing deleted that isn't ours", object);
  }

  function checkWrite({ before, after }: Change): void {
    if (!before) {
      checkNewChild(after);
      return;
    }
    if (isDeleting(after) && !isDeleting(before)) checkDeletion(before);
    const withoutAnnotations = (one: Stored) =>
      JSON.stringify([one.spec, one.status, one.metadata.labels]);
    if (
      before.metadata.annotations?.[UNRELATED] !== undefined &&
      withoutAnnotations(before) !== withoutAnnotations(after)
    )
      world.violate("nothing changed that isn't ours", after);
    if (terminalStateOf(before) && terminalStateOf(before) !== terminalStateOf(after))
      world.violate('no terminal state reverted', after);
    if (after.kind === 'Workload' && holdsQuota(after) && !holdsQuota(before))
      checkAdmission(after);
    if (!isJob(after)) return;
    const kept = new Set(unknownFieldsIn(after.spec));
    const lost = unknownFieldsIn(before.spec).find((field) => !kept.has(field));
    if (lost) world.violate('no unknown field lost', after, lost);
    const isStarted = isQueued(after) && isSuspended(before) && !isSuspended(after);
    if (isStarted && !world.dependents(after, 'Workload').some(holdsQuota))
      world.violate('no job started unadmitted', after);
  }

  store.listeners.add((change) => {
    const { before, after, by } = change;
    if (
      before &&
      (after.kind === 'ClusterQueue' || after.kind === 'RayCluster') &&
      before.metadata.generation !== after.metadata.generation
    )
      past.set(after.metadata.uid, [
        ...(past.get(after.metadata.uid) ?? []),
        { object: before, until: time.elapsed },
      ]);
    if (operators.has(by) && after.kind !== 'Lease' && after.kind !== 'Event') checkWrite(change);
  });
}
