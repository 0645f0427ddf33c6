import {
  RayAnnotation,
  RayCluster,
  RayLabel,
  RayManager,
  type RayClusterSpec,
  type WorkerGroupSpec,
} from '@headway-k8s/api';
import {
  draftOf,
  findCondition,
  Job,
  parseQuantity,
  trueCondition,
  type Container,
  type KubeObject,
  type Labels,
  type PodTemplateSpec,
} from '@headway-k8s/core';
import { defineJobKind, type PodSetSource, type Scaling } from './job-kind.js';
import { batchJobKind } from './job.js';
import { setAt, valueAt, type Path } from '../json/paths.js';
import { passes } from './state.js';

export const REDIS_CLEANUP_REQUESTS = { cpu: '200m', memory: '256Mi' };
/** The time that the cleanup gets to run, and how much longer its Pod gets to pull Ray's large image. */
export const REDIS_CLEANUP_SECONDS = { running: 300, starting: 1800 };
/** The `activeDeadlineSeconds` of the cleanup's Job. */
export const REDIS_CLEANUP_DEADLINE_SECONDS =
  REDIS_CLEANUP_SECONDS.starting + REDIS_CLEANUP_SECONDS.running;
const RAY_RESOURCES = ['spec', 'containers', 0, 'resources'];

/** The Pod that clears Redis takes the head's place, so the head is charged at least as much. */
function withRoomForCleanup(head: PodTemplateSpec, heedsLimits = true): PodTemplateSpec {
  const draft = draftOf(head);
  for (const [resource, minimum] of Object.entries(REDIS_CLEANUP_REQUESTS)) {
    const at = (part: string) => [...RAY_RESOURCES, part, resource];
    const request = parseQuantity(valueAt(head, at('requests')));
    const limit = parseQuantity(valueAt(head, at('limits')));
    const floor = parseQuantity(minimum) ?? 0n;
    if ((request ?? (heedsLimits ? limit : 0n) ?? 0n) < floor)
      setAt(draft, at('requests'), minimum);
    if (limit !== undefined && limit < floor) setAt(draft, at('limits'), minimum);
  }
  return draft;
}

export function autoscalerResources({ autoscalerOptions }: RayClusterSpec): Container['resources'] {
  const usual = { cpu: '500m', memory: '512Mi' };
  return autoscalerOptions?.resources ?? { requests: usual, limits: usual };
}

/** Whether the head keeps the cluster's state in Redis. */
export function usesRedis(
  spec: RayClusterSpec | undefined,
  annotations: Labels | undefined,
): boolean {
  const options = spec?.gcsFaultToleranceOptions;
  if (options) return options.backend !== 'rocksdb';
  return annotations?.[RayAnnotation.faultTolerance]?.toLowerCase() === 'true';
}

/** A worker group's `replicas`, held between its `minReplicas` and `maxReplicas`. */
export function boundedReplicas({
  replicas = 0,
  minReplicas,
  maxReplicas,
}: WorkerGroupSpec): number {
  return Math.min(Math.max(replicas, minReplicas), maxReplicas);
}

/** Selects a cluster's Pods. */
export const rayClusterSelector = (name: string): Labels => ({ [RayLabel.cluster]: name });

/** The head, then each group of workers. `base` is where `spec` is in `job`. */
export function clusterPodSets(
  job: KubeObject,
  spec: RayClusterSpec | undefined,
  base: Path,
): [PodSetSource, ...PodSetSource[]] {
  const head = {
    name: 'head',
    path: [...base, 'headGroupSpec', 'template'],
    count: 1,
    ...(spec?.enableInTreeAutoscaling && {
      added: { containers: [{ name: 'autoscaler', resources: autoscalerResources(spec) }] },
    }),
    ...(usesRedis(spec, job.metadata.annotations) && {
      asRun: withRoomForCleanup,
      byKueue: { asRun: (template: PodTemplateSpec) => withRoomForCleanup(template, false) },
    }),
  };
  const workers = (spec?.workerGroupSpecs ?? []).map((group, index) => ({
    name: group.groupName,
    path: [...base, 'workerGroupSpecs', index, 'template'],
    count: boundedReplicas(group) * (group.numOfHosts ?? 1),
    step: group.numOfHosts,
    ranks:
      (group.numOfHosts ?? 1) > 1
        ? {
            label: RayLabel.hostIndex,
            groupLabel: RayLabel.replicaIndex,
            groupSize: group.numOfHosts,
          }
        : undefined,
    byKueue: { count: (group.replicas ?? 1) * (group.numOfHosts ?? 1) },
  }));
  return [head, ...workers];
}

/** The scaling of a kind that makes a RayCluster, whose autoscaler edits that and not its owner. */
export function scalingBy<T extends KubeObject>(
  specOf: (job: T) => RayClusterSpec | undefined,
  nameOf: (job: T) => string | undefined,
): Scaling<T> {
  const isAutomatic = (job: T) => !!specOf(job)?.enableInTreeAutoscaling;
  function scaledChild(job: T) {
    const name = isAutomatic(job) && nameOf(job);
    return name ? { kind: RayCluster, name } : undefined;
  }
  return { isAutomatic, scaledChild };
}

const READY = { path: ['status', 'state'], values: ['ready'] };

export const rayClusterKind = defineJobKind({
  kind: RayCluster,
  operator: 'ray',
  managedBy: { path: ['spec', 'managedBy'], usual: RayManager.operator },
  endings: [],
  readyWhen: READY,
  isRunning: (cluster) => passes(cluster, READY),
  suspendPath: ['spec', 'suspend'],

  podSelectors: ({ metadata }) => [rayClusterSelector(metadata.name)],
  podLabels: [RayLabel.cluster],
  podSets: (cluster) => clusterPodSets(cluster, cluster.spec, ['spec']),

  children: [
    {
      kind: Job,
      isMadeBy: (_, job) => !!batchJobKind.isCleanup?.(job),
      shareOf: () => ({ podSet: 'head', count: 1 }),
    },
  ],
  scaling: { isAutomatic: ({ spec }) => !!spec?.enableInTreeAutoscaling },

  isActive({ status = {} }) {
    const suspended = findCondition(status.conditions, 'RayClusterSuspended');
    return suspended ? suspended.status === 'False' : status.state === 'ready';
  },

  // `status.state` stays ready whatever happens to the Pods, so the head's condition is read too.
  podsReady: ({ status = {} }) =>
    status.state === 'ready' &&
    (!status.conditions?.length || !!trueCondition(status.conditions, 'HeadPodReady')),
});
