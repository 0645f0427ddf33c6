// Checks that must hold once the faults have stopped and no object changes any more.
import { scriptOf } from '../cluster/script.js';
import { conditionOf, isDeleting, type Status, type Stored } from '../model/objects.js';
import { isJob, QUEUE_LABEL } from '../scenario/jobs.js';
import { UNRELATED } from '../scenario/user.js';
import type { World } from '../world.js';
import { checkPinnedPods, lacksRoom } from './placement.js';
import { checkPodsSettled } from './gates.js';
import {
  cpusOf,
  holdsQuota,
  isQueued,
  isSuspended,
  limitsOf,
  livePodsOf,
  terminalStateOf,
  usageOf,
  waitsOf,
  replacedBy,
  runningSliceOf,
} from './object-state.js';

type WaitCheck = (world: World, job: Stored, message: string) => boolean;

function queueOf({ store }: World, { metadata }: Stored): Stored | undefined {
  return store.get('ClusterQueue', { name: metadata.labels?.[QUEUE_LABEL] ?? '' });
}

/** The CPUs that the job's queue could still admit. With `ifEmpty`, current usage is ignored. */
function availableCpus(world: World, job: Stored, { ifEmpty = false } = {}): number {
  const queue = queueOf(world, job);
  if (!queue) return 0;
  const total = world.store
    .list('ClusterQueue')
    .reduce((sum, one) => sum + limitsOf(one).nominal, 0);
  const [own, all] = ifEmpty ? [0, 0] : [usageOf(world, queue.metadata.name), usageOf(world)];
  return Math.min(limitsOf(queue).withBorrowing - own, total - all);
}

const workloadsOf = (world: World, job: Stored) => world.dependents(job, 'Workload');
/** Whether a Workload lacks quota or room. A slice needs only what it adds, and may add one Pod. */
function mustWait(world: World, job: Stored, workload: Stored): boolean {
  const needed = runningSliceOf(world, workload) ? 1 : cpusOf(workload);
  return needed > availableCpus(world, job) || lacksRoom(world, workload);
}

const waitsForQuota = (world: World, job: Stored) =>
  workloadsOf(world, job).some(
    (one) => !holdsQuota(one) && one.spec?.active !== false && mustWait(world, job, one),
  );

/** A check may have rejected the larger slice, which is then deactivated. */
const waitsToGrow = (world: World, job: Stored) =>
  waitsForQuota(world, job) ||
  workloadsOf(world, job).some((one) => replacedBy(one) && one.spec?.active === false);

type ContainerStatus = NonNullable<Status['containerStatuses']>[number];

const hasContainer =
  (matches: (container: ContainerStatus) => boolean): WaitCheck =>
  (world, job) =>
    livePodsOf(world, job).some(({ status }) => status?.containerStatuses?.some(matches));

const waitsInLine = (world: World, job: Stored) =>
  !terminalStateOf(job) &&
  waitsForQuota(world, job) &&
  workloadsOf(world, job).every(
    (one) => cpusOf(one) <= availableCpus(world, job, { ifEmpty: true }),
  );

/** As in KubeRay, a RayJob that keeps its cluster cannot be suspended, and says so. */
const refusesSuspension = (job: Stored) =>
  job.kind === 'RayJob' && isSuspended(job) && !job.spec?.['shutdownAfterJobFinishes'];

/**
 * The wait reasons that may remain after the faults, each with a check that it is true. Any other
 * reason means that the job hangs.
 */
const WAIT_CHECKS: Readonly<Record<string, WaitCheck>> = {
  ImagePullFailed: hasContainer(({ state }) => state.waiting?.reason === 'ImagePullBackOff'),
  CrashLoop: hasContainer(({ state }) => state.waiting?.reason === 'CrashLoopBackOff'),
  PodNotReady: hasContainer(({ ready, state }) => !ready && state.terminated?.exitCode !== 0),
  SidecarNotEnding: hasContainer(({ state }) => state.terminated?.exitCode === 0),
  NoProgress: (world, job) => scriptOf(job).flaw === 'hangs' && livePodsOf(world, job).length > 0,
  // A submitter that hangs on a head that was deleted or restarted never submits its job again.
  JobNotSubmitted(world, job) {
    // A simulated UID ends in the resourceVersion at which the object was created.
    const madeAt = (role: string) =>
      livePodsOf(world, job)
        .filter(({ metadata }) => (metadata.labels?.['ray.io/node-type'] ?? 'submitter') === role)
        .map(({ metadata }) => Number(metadata.uid.split('-')[1]));
    const [submitter = Infinity] = madeAt('submitter');
    const [head = 0] = madeAt('head');
    const hasRestarted = livePodsOf(world, job)
      .filter(({ metadata }) => metadata.labels?.['ray.io/node-type'] === 'head')
      .some(({ status }) => status?.containerStatuses?.some((one) => one.restartCount > 0));
    return scriptOf(job).flaw === 'hangs' && (submitter < head || hasRestarted);
  },
  PodFailed: (world, job) =>
    world.dependents(job, 'Pod').some(({ status }) => status?.phase === 'Failed'),
  // A slow loop is still shown when the run has come to rest.
  RestartLoop: (_, job) => scriptOf(job).sidecar === 'crashes',
  InvalidRayJobSpec: (_, job, message) =>
    refusesSuspension(job) && message.includes('spec.suspend'),
  NameTaken: ({ store }, _, message) =>
    store
      .all()
      .some(
        ({ metadata }) =>
          metadata.annotations?.[UNRELATED] !== undefined && message.includes(metadata.name),
      ),
  CRDNotInstalled: ({ store }, { kind }) =>
    !store.serves(kind === 'TrainJob' ? 'JobSet' : 'PodGroup'),
  LocalQueueDoesNotExist: (world, job) => !queueOf(world, job),
  ExceedsMaxQuota: (world, job) =>
    workloadsOf(world, job).some(
      (one) => cpusOf(one) > availableCpus(world, job, { ifEmpty: true }),
    ),
  Deactivated: (world, job) => workloadsOf(world, job).some(({ spec }) => spec?.active === false),
  ExceedsTopology: (world, job) =>
    workloadsOf(world, job).some((one) => lacksRoom(world, one, { ifEmpty: true })),
  TopologyPlacementFailed: (world, job) =>
    workloadsOf(world, job).some((one) => lacksRoom(world, one)),
  WaitingToGrow: waitsToGrow,
  PodAwaitsQuota: waitsToGrow,
  Preempted: waitsForQuota,
  PreemptionCycle: waitsForQuota,
  // Its Pods are stopped if any job that could ever fit waits.
  PodsOutliveJob: (world, job) =>
    terminalStateOf(job) !== undefined &&
    livePodsOf(world, job).length > 0 &&
    !world.store.all().some((other) => isJob(other) && waitsInLine(world, other)),
  PodsStillRunning: (world, job) =>
    terminalStateOf(job) !== undefined && livePodsOf(world, job).length > 0,
};

function needsNoWait(world: World, job: Stored): boolean {
  if (terminalStateOf(job)) return true;
  if (isSuspended(job) && !isQueued(job)) return true;
  if (isSuspended(job))
    return (
      waitsForQuota(world, job) &&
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
    if (!WAIT_CHECKS[reason]?.(world, job, message))
      world.violate('each wait is true', job, `${reason}: ${message}`);
  if (waits.length === 0 && !needsNoWait(world, job)) world.violate('no job hangs in silence', job);

  const isAdmitted = workloadsOf(world, job).some(
    (one) => holdsQuota(one) && !conditionOf(one, 'Evicted'),
  );
  const mustHaveStopped =
    (isSuspended(job) && !refusesSuspension(job)) || (isQueued(job) && !isAdmitted);
  if (!terminalStateOf(job) && mustHaveStopped && livePodsOf(world, job).length > 0)
    world.violate('a job that is suspended or not admitted has stopped', job);
  const isIdle = terminalStateOf(job) ? livePodsOf(world, job).length === 0 : isSuspended(job);
  if (isIdle && workloadsOf(world, job).some(holdsQuota))
    world.violate('nothing is leaked', job, 'holds quota');

  const { ttlSecondsAfterFinished: ttl } = job.spec?.runPolicy ?? job.spec ?? {};
  const outlivesTtl =
    job.kind === 'RayJob'
      ? job.spec?.['shutdownAfterJobFinishes'] && world.dependents(job, 'RayCluster').length > 0
      : ttl !== undefined;
  if (terminalStateOf(job) && outlivesTtl)
    world.violate('nothing is leaked', job, 'outlives its TTL');
}

export function checkSettled(world: World): void {
  checkPodsSettled(world, (pod, workload) => mustWait(world, pod, workload));
  if (world.hasRacks) checkPinnedPods(world);
  for (const object of world.store.all()) {
    if (isDeleting(object))
      world.violate('nothing is leaked', object, 'is never done being deleted');
    else if (object.metadata.ownerReferences && !world.ownerOf(object))
      world.violate('nothing is leaked', object, 'has no owner');
    else if (isJob(object)) checkJob(world, object);
  }
}
