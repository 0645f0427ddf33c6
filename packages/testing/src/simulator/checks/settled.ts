// What must hold once the faults have stopped and nothing moves any more.
import { scriptOf } from '../cluster/script.js';
import { conditionOf, isDeleting, type Stored } from '../model/objects.js';
import { isJob, QUEUE_LABEL } from '../scenario/jobs.js';
import { BYSTANDER } from '../scenario/user.js';
import type { World } from '../world.js';
import {
  cpusOf,
  endingOf,
  holdsQuota,
  isQueued,
  isSuspended,
  limitsOf,
  livePodsOf,
  usageOf,
  waitsOf,
} from './facts.js';

type Truth = (world: World, job: Stored, message: string) => boolean;

function queueOf({ store }: World, { metadata }: Stored): Stored | undefined {
  return store.get('ClusterQueue', { name: metadata.labels?.[QUEUE_LABEL] ?? '' });
}

/** The most that its queue could take, with what others hold counted or not. */
function roomFor(world: World, job: Stored, { ifEmpty = false } = {}): number {
  const queue = queueOf(world, job);
  if (!queue) return 0;
  const total = world.store
    .list('ClusterQueue')
    .reduce((sum, one) => sum + limitsOf(one).nominal, 0);
  const [own, all] = ifEmpty ? [0, 0] : [usageOf(world, queue.metadata.name), usageOf(world)];
  return Math.min(limitsOf(queue).most - own, total - all);
}

const workloadsOf = (world: World, job: Stored) => world.dependents(job, 'Workload');
const isInLine = (world: World, job: Stored) =>
  workloadsOf(world, job).some(
    (one) => !holdsQuota(one) && one.spec?.active !== false && cpusOf(one) > roomFor(world, job),
  );

/** Every wait that may outlast the faults, and what makes it true. Any other is a job that hangs. */
const TRUTHS: Readonly<Record<string, Truth>> = {
  ImagePullFailed: (world, job) =>
    livePodsOf(world, job).some(({ status }) =>
      status?.containerStatuses?.some(({ state }) => state.waiting),
    ),
  NoProgress: (world, job) => scriptOf(job).flaw === 'hangs' && livePodsOf(world, job).length > 0,
  // A submitter that hangs on to a head that has gone never tells the new one of its job.
  JobNotSubmitted(world, job) {
    // A UID ends in the version at which its object was made.
    const madeAt = (role: string) =>
      livePodsOf(world, job)
        .filter(({ metadata }) => (metadata.labels?.['ray.io/node-type'] ?? 'submitter') === role)
        .map(({ metadata }) => Number(metadata.uid.split('-')[1]));
    const [submitter = Infinity] = madeAt('submitter');
    const [head = 0] = madeAt('head');
    return scriptOf(job).flaw === 'hangs' && submitter < head;
  },
  NameTaken: ({ store }, _, message) =>
    store
      .all()
      .some(
        ({ metadata }) =>
          metadata.annotations?.[BYSTANDER] !== undefined && message.includes(metadata.name),
      ),
  CRDNotInstalled: ({ store }) => !store.serves('PodGroup'),
  LocalQueueDoesNotExist: (world, job) => !queueOf(world, job),
  ExceedsMaxQuota: (world, job) =>
    workloadsOf(world, job).some((one) => cpusOf(one) > roomFor(world, job, { ifEmpty: true })),
  Deactivated: (world, job) => workloadsOf(world, job).some(({ spec }) => spec?.active === false),
  Preempted: isInLine,
  PodsStillRunning: (world, job) =>
    endingOf(job) !== undefined && livePodsOf(world, job).length > 0,
};

function needsNoWait(world: World, job: Stored): boolean {
  if (endingOf(job)) return true;
  if (isSuspended(job) && !isQueued(job)) return true;
  if (isSuspended(job))
    return (
      isInLine(world, job) &&
      workloadsOf(world, job).every(({ status }) =>
        status?.conditions?.some(({ message }) => message),
      )
    );
  const pods = livePodsOf(world, job);
  const wanted = 1 + (job.spec?.workerGroupSpecs?.[0]?.replicas ?? 0);
  return (
    job.kind === 'RayCluster' &&
    pods.length === wanted &&
    pods.every((pod) => conditionOf(pod, 'Ready'))
  );
}

function checkJob(world: World, job: Stored): void {
  const waits = waitsOf(job);
  for (const { reason, message } of waits)
    if (!TRUTHS[reason]?.(world, job, message))
      world.violate('each wait is true', job, `${reason}: ${message}`);
  if (waits.length === 0 && !needsNoWait(world, job)) world.violate('no job hangs in silence', job);

  const isAdmitted = workloadsOf(world, job).some(
    (one) => holdsQuota(one) && !conditionOf(one, 'Evicted'),
  );
  const mustHaveStopped = isSuspended(job) || (isQueued(job) && !isAdmitted);
  if (!endingOf(job) && mustHaveStopped && livePodsOf(world, job).length > 0)
    world.violate('a job that is suspended or not admitted has stopped', job);
  if ((endingOf(job) ?? isSuspended(job)) && workloadsOf(world, job).some(holdsQuota))
    world.violate('nothing is leaked', job, 'holds quota');

  const { ttlSecondsAfterFinished: ttl } = job.spec?.runPolicy ?? job.spec ?? {};
  const outstays =
    job.kind === 'RayJob'
      ? job.spec?.['shutdownAfterJobFinishes'] && world.dependents(job, 'RayCluster').length > 0
      : ttl !== undefined;
  if (endingOf(job) && outstays) world.violate('nothing is leaked', job, 'outlives its TTL');
}

export function checkSettled(world: World): void {
  for (const object of world.store.all()) {
    if (isDeleting(object))
      world.violate('nothing is leaked', object, 'is never done being deleted');
    else if (object.metadata.ownerReferences && !world.ownerOf(object))
      world.violate('nothing is leaked', object, 'has no owner');
    else if (isJob(object)) checkJob(world, object);
  }
}
