// A deleted cluster's keys are removed from Redis by a Job, which a finalizer waits for, up to a deadline.
import { RayAnnotation, RayCluster, RayLabel } from '@headway-k8s/api';
import {
  blocker,
  containerStatusesOf,
  elapsed,
  isControlledBy,
  isDeleting,
  Job,
  Pod,
  podTrouble,
  progressing,
  timeOf,
  trueCondition,
  waiting,
  warningsAbout,
} from '@headway-k8s/core';
import type { Decision, Manifest, Use, View, Write } from '@headway-k8s/core';
import {
  exitBesideSidecars,
  Finalizer,
  JOB_NAME_LABEL,
  REDIS_CLEANUP_DEADLINE_SECONDS,
  REDIS_CLEANUP_REQUESTS,
  REDIS_CLEANUP_SECONDS,
  usesRedis,
  type Step,
} from '@headway-k8s/jobs';
import { childName } from '../../cluster-spec/child-name.js';
import { bash, fixedResources } from '../../cluster-spec/container.js';
import { storageNamespaceOf } from '../../cluster-spec/fault-tolerance.js';
import { CREATOR, shortLabel } from '../../cluster-spec/names.js';
import { readSpec, type CheckedCluster } from '../../cluster-spec/spec.js';
import { createOwned } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import { removePods } from '../pods/plan.js';
import { isHead, rayContainerName } from '../pods/pod-state.js';
import { terminationWait } from '../pods/waits.js';
import { defaultAuthMode } from '../template/auth-mode.js';
import { headPod } from '../template/ray-pod.js';

export const CLEANUP_FINALIZER = new Finalizer('ray.io/gcs-ft-redis-cleanup-finalizer');
const { running: DEADLINE_SECONDS, starting: MAX_STARTING_SECONDS } = REDIS_CLEANUP_SECONDS;

export const JOB_USE: Use = {
  kind: Job,
  watch: { matchLabels: { [RayLabel.createdBy]: CREATOR } },
  verbs: ['create'],
};

/**
 * The cleanup script. It takes every value from the environment. Older versions of Ray take no user
 * name.
 */
const SCRIPT = `python -c '
import os, sys
from urllib.parse import urlsplit
from ray._private.gcs_utils import cleanup_redis_storage

env = os.environ
first = env.get("RAY_REDIS_ADDRESS", "").split(",")[0]
url = urlsplit(first if "://" in first else "//" + first)
login = {"password": env.get("REDIS_PASSWORD", url.password or "")}
if env.get("REDIS_USERNAME", url.username):
    login["username"] = env.get("REDIS_USERNAME", url.username)
keys = env["RAY_external_storage_namespace"]
if not cleanup_redis_storage(
    host=url.hostname, port=url.port, use_ssl=url.scheme == "rediss", storage_namespace=keys, **login
):
    sys.exit("Could not remove the storage namespace " + keys + " from Redis.")
'`;

const jobName = ({ metadata }: RayCluster) => shortLabel(`${metadata.name}-redis-cleanup`);

const needsCleanup = ({ spec, metadata }: CheckedCluster, settings: ClusterSettings) =>
  settings.redisCleanup && usesRedis(spec, metadata.annotations);

/**
 * Adds the cleanup finalizer. Pods wait for it, so that no head writes to Redis before it is
 * stored.
 */
export function reconcileFinalizer(cluster: CheckedCluster, settings: ClusterSettings): Step {
  const writes = needsCleanup(cluster, settings) ? CLEANUP_FINALIZER.add(RayCluster, cluster) : [];
  return writes.length > 0 ? { writes, held: progressing } : {};
}

function cleanupJob(
  cluster: CheckedCluster,
  name: string,
  settings: ClusterSettings,
): Manifest<Job> {
  // A foreground deletion has already taken the autoscaler's ServiceAccount and the token's Secret.
  const mode = cluster.spec.authOptions && ({ mode: 'disabled' } as const);
  const plain = { ...cluster.spec, enableInTreeAutoscaling: false, authOptions: mode };
  const { metadata, spec } = headPod({ ...cluster, spec: plain }, settings);
  const { readinessProbe, livenessProbe, startupProbe, lifecycle, ...ray } = spec.containers[0] ?? {
    name: '',
  };
  const env = [
    ...(ray.env ?? []),
    { name: 'RAY_redis_db_connect_retries', value: '120' },
    { name: 'RAY_redis_db_connect_wait_milliseconds', value: '500' },
  ];
  const resources = fixedResources(REDIS_CLEANUP_REQUESTS.cpu, REDIS_CLEANUP_REQUESTS.memory);
  const cleaner = { ...ray, command: bash(settings), args: [SCRIPT], env, resources };
  defaultAuthMode(cluster, cleaner);
  const labels = {
    ...metadata.labels,
    [RayLabel.nodeType]: 'redis-cleanup',
    [RayLabel.createdBy]: CREATOR,
  };
  const podMetadata = { labels, annotations: metadata.annotations };
  return {
    metadata: { name, ...podMetadata },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: REDIS_CLEANUP_DEADLINE_SECONDS,
      template: {
        metadata: podMetadata,
        spec: { ...spec, containers: [cleaner], restartPolicy: 'Never' },
      },
    },
  };
}

function release(
  cluster: RayCluster,
  ...warnings: { reason: string; message: string }[]
): Decision<RayCluster> {
  const announce = warnings.map((warning) => ({ type: 'Warning' as const, ...warning }));
  return {
    outcome: progressing,
    writes: CLEANUP_FINALIZER.remove(RayCluster, cluster, { announce }),
  };
}

function podsOfJob(view: View, job: Job): Pod[] {
  const { name, namespace } = job.metadata;
  return view
    .list(Pod, { namespace, labels: { [JOB_NAME_LABEL]: name } })
    .filter((pod) => isControlledBy(pod, job));
}

function jobWait(view: View, job: Job, pods: readonly Pod[]): Decision<RayCluster> {
  const { name } = job.metadata;
  const [refused] = pods.length > 0 ? [] : warningsAbout(view, job);
  const message = `Job ${name} has yet to remove the cluster's keys from Redis${refused ? `: ${refused.message}` : '.'}`;
  return {
    outcome:
      podTrouble(view, pods) ??
      waiting('RedisCleanupRunning', message, { blockers: [blocker(job)] }),
  };
}

/** The time from the deletion to the start of the cleanup's Pod, or the most allowed while it starts. */
function startingSeconds(view: View, cluster: RayCluster, pods: readonly Pod[]): number {
  const trouble = podTrouble(view, pods);
  if (trouble?.state === 'waiting' && trouble.reason === 'PodStarting') return MAX_STARTING_SECONDS;
  const starts = pods.flatMap(containerStatusesOf).map(({ state }) => state?.running?.startedAt);
  const ms = Math.max(...starts.map(timeOf)) - timeOf(cluster.metadata.deletionTimestamp);
  return Math.min(Math.max(ms / 1000, 0), MAX_STARTING_SECONDS);
}

/** Decides for a deleted cluster that has the finalizer, even if its spec has become invalid. */
export function decideCleanup(
  view: View,
  stored: RayCluster,
  pods: readonly Pod[],
  settings: ClusterSettings,
): Decision<RayCluster> {
  const { deletionTimestamp, annotations, finalizers, namespace } = stored.metadata;
  const { spec } = readSpec(stored.spec);
  const cluster = spec && { ...stored, spec };
  if (!cluster || !needsCleanup(cluster, settings)) {
    const message =
      'Any keys in Redis remain: cleanup is turned off, or the spec no longer says how to reach them.';
    return release(stored, { reason: 'RedisCleanupSkipped', message });
  }
  const giveUp = (reason: string, why: string) =>
    release(stored, {
      reason,
      message: `${why} The storage namespace ${storageNamespaceOf(cluster)} may remain in Redis.`,
    });

  const name = { name: childName(view, Job, cluster, jobName(cluster)), namespace };
  const found = view.get(Job, name);
  const job = found && isControlledBy(found, cluster) ? found : undefined;
  const has = (type: string) => trueCondition(job?.status?.conditions, type);
  const cleaners = job ? podsOfJob(view, job) : [];
  const [exit] = cleaners.flatMap(
    (pod) => exitBesideSidecars(pod, rayContainerName(pod, cluster)) ?? [],
  );
  if (has('Complete') || exit?.exitCode === 0) return release(stored);
  if (has('Failed') ?? has('FailureTarget') ?? exit)
    return giveUp('RedisCleanupFailed', `Job ${name.name} failed.`);
  const asked = Number(annotations?.[RayAnnotation.deletionTimeout]);
  const seconds = asked > 0 ? asked : DEADLINE_SECONDS + startingSeconds(view, cluster, cleaners);
  if (elapsed(view, deletionTimestamp, seconds))
    return giveUp('ForceDeletedStuckCluster', `The cleanup did not finish within ${seconds} s.`);
  if (job) return jobWait(view, job, cleaners);

  const writes: Write[] = removePods(
    pods.filter((pod) => !isDeleting(pod)),
    'The cluster is being deleted.',
  );
  // A head could still write to Redis, and the garbage collector would take a Job made too early.
  if (pods.some(isHead) || finalizers?.includes('foregroundDeletion')) {
    const heads = pods.filter(isHead);
    return {
      outcome: terminationWait(view, heads.length > 0 ? heads : pods) ?? progressing,
      writes,
    };
  }
  if (view.refusal(Job, name)?.message.includes('because it is being terminated'))
    return giveUp('RedisCleanupFailed', 'No Job can be made in a namespace that is being deleted.');
  writes.push(
    createOwned(cluster, Job, cleanupJob(cluster, name.name, settings), 'RedisCleanupJob'),
  );
  return { outcome: progressing, writes };
}
