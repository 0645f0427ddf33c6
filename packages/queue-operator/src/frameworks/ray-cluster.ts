import { RayAnnotation, RayCluster, type RayClusterSpec } from '@headway-k8s/api';
import { parseQuantity } from '@headway-k8s/api/internal';
import {
  draftOf,
  errorIf,
  findCondition,
  trueCondition,
  type FieldError,
  type KubeObject,
  type PodTemplateSpec,
} from '@headway-k8s/core';
import { defineAdapter, type PodSetSource } from '../jobs/adapter.js';
import { fieldName, setAt, valueAt, type Path } from '../jobs/paths.js';

const REDIS_CLEANUP_REQUESTS = { cpu: '200m', memory: '256Mi' };
const RAY_RESOURCES = ['spec', 'containers', 0, 'resources'];

/** The Pod that clears Redis takes the head's place, so the head is charged at least as much. */
function withRoomForCleanup(head: PodTemplateSpec, heedsLimits = true): PodTemplateSpec {
  const draft = draftOf(head);
  for (const [resource, least] of Object.entries(REDIS_CLEANUP_REQUESTS)) {
    const at = (part: string) => [...RAY_RESOURCES, part, resource];
    const [request, limit] = ['requests', 'limits'].map((part) =>
      parseQuantity(valueAt(head, at(part))),
    );
    const floor = parseQuantity(least) ?? 0n;
    if ((request ?? (heedsLimits ? limit : 0n) ?? 0n) < floor) setAt(draft, at('requests'), least);
    if (limit !== undefined && limit < floor) setAt(draft, at('limits'), least);
  }
  return draft;
}

function usesRedis({ metadata }: KubeObject, spec: RayClusterSpec | undefined) {
  const options = spec?.gcsFaultToleranceOptions;
  if (options) return options.backend !== 'rocksdb';
  return metadata.annotations?.[RayAnnotation.faultTolerance]?.toLowerCase() === 'true';
}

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
    ...(usesRedis(job, spec) && {
      asRun: withRoomForCleanup,
      byKueue: { asRun: (template: PodTemplateSpec) => withRoomForCleanup(template, false) },
    }),
  };
  const workers = (spec?.workerGroupSpecs ?? []).map((group, index) => ({
    name: group.groupName,
    path: [...base, 'workerGroupSpecs', index, 'template'],
    count:
      Math.min(Math.max(group.replicas ?? 0, group.minReplicas), group.maxReplicas) *
      (group.numOfHosts ?? 1),
    byKueue: { count: (group.replicas ?? 1) * (group.numOfHosts ?? 1) },
  }));
  return [head, ...workers];
}

export function clusterErrors(spec: RayClusterSpec | undefined, base: Path): FieldError[] {
  const field = fieldName([...base, 'enableInTreeAutoscaling']);
  const message = 'an elastic job is not supported, so a queued cluster cannot scale itself';
  return errorIf(spec?.enableInTreeAutoscaling, field, message);
}

export const rayClusterAdapter = defineAdapter({
  kind: RayCluster,
  suspendPath: ['spec', 'suspend'],
  managedByPath: ['spec', 'managedBy'],
  podSets: (cluster) => clusterPodSets(cluster, cluster.spec, ['spec']),
  errors: ({ spec }) => clusterErrors(spec, ['spec']),

  isActive({ status = {} }) {
    const suspended = findCondition(status.conditions, 'RayClusterSuspended');
    return suspended ? suspended.status === 'False' : status.state === 'ready';
  },

  explainsItsPods: true,

  // The state stays ready whatever happens to the Pods afterwards.
  podsReady: ({ status = {} }) =>
    status.state === 'ready' &&
    (!status.conditions?.length || !!trueCondition(status.conditions, 'HeadPodReady')),

  ending: () => undefined,
});
