// Checks that the running Pods fit every quota. It adds up the Pods themselves, and believes neither
// a job nor a Workload about them.
import {
  conditionOf,
  hasStopped,
  isDeleting,
  valueAt,
  type Stored,
  isGated,
} from '../model/objects.js';
import { QUEUE_LABEL } from '../scenario/jobs.js';
import { FLAVOR_LABELS } from '../cluster/labels.js';
import { NAMESPACE, type World } from '../world.js';
import { cpusOfPod, holdsQuota, limitsOf } from './object-state.js';

/**
 * How long the Pods may be past a quota, or an evicted Workload hold it, once the faults and the
 * tenant's edits have stopped: a minute for the queue to act, and half a minute for Pods to stop.
 */
export const MAX_EXCESS_MS = 90_000;
const PERIOD_MS = 5000;

/** `calmSince` gives the time from which nothing disturbs the queue. */
export function checkRunningPods(world: World, calmSince: () => number): void {
  const { store, time } = world;
  /** A quota that is lowered stops no Pod, so the highest that each queue has had counts. */
  const highest = new Map<string, ReturnType<typeof limitsOf>>();
  const noteQuota = (queue: Stored) => {
    const now = limitsOf(queue);
    const was = highest.get(queue.metadata.name) ?? now;
    highest.set(queue.metadata.name, {
      nominal: Math.max(now.nominal, was.nominal),
      withBorrowing: Math.max(now.withBorrowing, was.withBorrowing),
    });
  };
  store.list('ClusterQueue').forEach(noteQuota);

  /** The Pods that lost their owner before a Workload stood for them. They have no gate. */
  const plainPods = new Set<string>();
  const noteOrphan = ({ metadata: { uid, labels } }: Stored) => {
    const job = labels?.['headway.dev/queued-job-uid'];
    const isOfJob = (workload: Stored) =>
      workload.metadata.labels?.['kueue.x-k8s.io/job-uid'] === job;
    if (!store.list('Workload').some((one) => isOfJob(one) && !conditionOf(one, 'Finished')))
      plainPods.add(uid);
  };

  const evictedAt = new Map<string, number>();
  /** Without a tenant every job is honest, unless it is resumed by hand or a Pod is made twice. */
  const checkEviction = (before: Stored, workload: Stored) => {
    const eviction = !conditionOf(before, 'Evicted') && conditionOf(workload, 'Evicted');
    if (!eviction) return;
    evictedAt.set(workload.metadata.uid, time.elapsed);
    if (eviction.reason !== 'ExceededGrant') return;
    world.count('excess stopped');
    if (!world.hasTenant && !world.hasLatePod && !world.counts['resume by hand'])
      world.violate('no honest job is stopped', workload, eviction.message);
  };

  store.listeners.add(({ before, after }) => {
    if (after.kind === 'ClusterQueue') noteQuota(after);
    if (after.kind === 'Workload' && before) checkEviction(before, after);
    if (after.kind === 'Pod' && before?.metadata.ownerReferences && !after.metadata.ownerReferences)
      noteOrphan(after);
  });

  /** The queue label of the nearest owner that has a Workload, or else of the topmost. */
  function localQueueOf(object: Stored): string | undefined {
    const owner = world.ownerOf(object);
    const [workload] = world.dependents(object, 'Workload');
    // A deleted job is never queued again, so a new label moves nothing.
    if (workload && isDeleting(object)) return workload.spec?.['queueName'] as string | undefined;
    return workload || !owner ? object.metadata.labels?.[QUEUE_LABEL] : localQueueOf(owner);
  }

  function excess(): [about: Stored, detail: string] | undefined {
    const pods = store
      .list('Pod')
      .filter((pod) => !hasStopped(pod) && !isGated(pod) && !plainPods.has(pod.metadata.uid))
      .filter((pod) => world.hasTenant || localQueueOf(pod) !== undefined);
    const moved = pods.find(
      ({ spec }) =>
        cpusOfPod(spec) > 0 && valueAt(spec, ['nodeSelector', 'pool']) !== FLAVOR_LABELS.pool,
    );
    if (moved) return [moved, 'is on a flavor that has no quota'];

    const queueOf = (pod: Stored) =>
      store.get('LocalQueue', { namespace: NAMESPACE, name: localQueueOf(pod) ?? '' })?.spec?.[
        'clusterQueue'
      ];
    const total = [...highest.values()].reduce((sum, { nominal }) => sum + nominal, 0);
    const limits = [
      { name: 'the cohort', most: total, pods },
      ...[...highest].map(([name, { withBorrowing: most }]) => ({
        name: `ClusterQueue ${name}`,
        most,
        pods: pods.filter((pod) => queueOf(pod) === name),
      })),
    ];
    for (const { name, most, pods } of limits) {
      const used = pods.reduce((sum, pod) => sum + cpusOfPod(pod.spec), 0);
      const last = pods.at(-1);
      if (last && used > most) return [last, `and others take ${name} to ${used} of ${most}`];
    }
    return undefined;
  }

  const isOverdue = (since = Infinity) =>
    time.elapsed > Math.max(since, calmSince()) + MAX_EXCESS_MS;
  let fittedAt = 0;
  function check(): void {
    const found = time.elapsed < calmSince() ? undefined : excess();
    if (!found) fittedAt = time.elapsed;
    else if (isOverdue(fittedAt)) world.violate('the running Pods fit every quota', ...found);
    for (const one of store.list('Workload').filter(holdsQuota))
      if (conditionOf(one, 'Evicted') && isOverdue(evictedAt.get(one.metadata.uid)))
        world.violate('an eviction frees its quota', one);
    time.after(PERIOD_MS, check);
  }
  check();
}

/** For a run whose tenant has left, and taken all the jobs with it. */
export function checkQuotaIsFree(world: World): void {
  for (const workload of world.store.list('Workload').filter(holdsQuota))
    world.violate('nothing is leaked', workload, 'holds quota');
}
