import { RayLabel, type RayCluster } from '@headway-k8s/api';
import {
  byName,
  controllerOf,
  hasEnded,
  hasLabel,
  isDeleting,
  isKeptPod,
  isPodReady,
  isPodSteady,
  nodeReadiness,
  Pod,
  warningEvents,
} from '@headway-k8s/core';
import type { ContainerStatus, ObjectMeta, ObjectName, Use, View } from '@headway-k8s/core';
import { rayClusterSelector, valueAt } from '@headway-k8s/jobs';
import { START_COMMAND_VARIABLE } from '../../cluster-spec/container.js';
import { desiredReplicas, minReplicasOf, podCount } from '../../cluster-spec/size.js';
import { variableOf } from '../../cluster-spec/spec.js';

/**
 * The watches that `podTrouble` needs. The label is on heads, workers, submitters and cleanup Pods
 * alike.
 */
export const RAY_POD_USES: readonly Use[] = [
  { kind: Pod, watch: hasLabel(RayLabel.createdBy) },
  nodeReadiness,
  warningEvents,
];

type HasMetadata = { readonly metadata: ObjectMeta };
const typeOf = (pod: HasMetadata) => pod.metadata.labels?.[RayLabel.nodeType];

export const isHead = (pod: HasMetadata) => typeOf(pod) === 'head';
export const groupNameOf = (pod: Pod) => pod.metadata.labels?.[RayLabel.group] ?? '';

/** The heads and workers of whichever cluster has or had this name, sorted by name. */
export function podsOf(view: Pick<View, 'list'>, { name, namespace }: ObjectName): Pod[] {
  return view
    .list(Pod, { namespace, labels: rayClusterSelector(name) })
    .filter((pod) => (isHead(pod) || typeOf(pod) === 'worker') && !isKeptPod(pod))
    .sort(byName);
}

/**
 * Whether a Pod is this cluster's. One without an owner counts, as after a restore from a backup.
 */
export function belongsTo({ metadata: { uid } }: RayCluster, pod: Pod): boolean {
  return (controllerOf(pod)?.uid ?? uid) === uid;
}

export function workersOf(pods: readonly Pod[], groupName: string): Pod[] {
  return pods.filter((pod) => !isHead(pod) && groupNameOf(pod) === groupName);
}

function nameInTemplate(pod: Pod, cluster: RayCluster | undefined): string | undefined {
  const { headGroupSpec, workerGroupSpecs } = cluster?.spec ?? {};
  const group = isHead(pod)
    ? headGroupSpec
    : workerGroupSpecs?.find(({ groupName }) => groupName === groupNameOf(pod));
  // The spec may be invalid.
  const name = valueAt(group, ['template', 'spec', 'containers', 0, 'name']);
  return pod.spec.containers.find((container) => container.name === name)?.name;
}

/**
 * The name of a Pod's Ray container, before which a webhook may have put others. The template is
 * asked second, as it may have been edited since the Pod was made.
 */
export function rayContainerName(pod: Pod, cluster: RayCluster | undefined): string | undefined {
  const { containers } = pod.spec;
  if (containers.length === 1) return containers[0]?.name;
  const marked = containers.filter((container) => variableOf(container, START_COMMAND_VARIABLE));
  // An injected container may have a copy of Ray's variables.
  if (marked.length === 1) return marked[0]?.name;
  return nameInTemplate(pod, cluster) ?? (marked[0] ?? containers[0])?.name;
}

export function rayStatusOf(
  pod: Pod,
  cluster: RayCluster | undefined,
): ContainerStatus | undefined {
  const ray = rayContainerName(pod, cluster);
  return pod.status?.containerStatuses?.find(({ name }) => name === ray);
}

/** Whether Ray has ended in a Pod and will not be restarted, though a sidecar may run on. */
export function hasTerminated(pod: Pod, cluster: RayCluster | undefined): boolean {
  if (isPodSteady(pod)) return false;
  const hasStopped = rayStatusOf(pod, cluster)?.state?.terminated !== undefined;
  return hasEnded(pod) || (hasStopped && pod.spec.restartPolicy === 'Never');
}

export function isRunning(pod: Pod): boolean {
  return pod.status?.phase === 'Running' && !isDeleting(pod);
}

export function isReady(pod: Pod): boolean {
  return isPodSteady(pod) || (isRunning(pod) && isPodReady(pod));
}

/** Whether the head and all desired workers are ready. `status.state` says only that they once were. */
export function isReadyNow(
  cluster: RayCluster,
  pods: readonly Pod[],
  countReplicas = desiredReplicas,
): boolean {
  const { spec } = cluster;
  if (!spec || spec.suspend || isDeleting(cluster)) return false;
  const ready = pods.filter((pod) => isReady(pod) && belongsTo(cluster, pod));
  return (
    ready.some(isHead) &&
    (spec.workerGroupSpecs ?? []).every(
      (group) => workersOf(ready, group.groupName).length >= podCount(group, countReplicas),
    )
  );
}

/** Whether a cluster autoscales and has its `minReplicas`. Its `replicas` may never find room. */
export function hasAutoscalingMinimum(cluster: RayCluster, pods: readonly Pod[]): boolean {
  return Boolean(cluster.spec?.enableInTreeAutoscaling) && isReadyNow(cluster, pods, minReplicasOf);
}

export function describeTermination(pod: Pod, cluster: RayCluster | undefined): string {
  const { reason, message, initContainerStatuses = [], phase } = pod.status ?? {};
  const init = initContainerStatuses.find(({ state }) => state?.terminated?.exitCode);
  const container = init ?? rayStatusOf(pod, cluster);
  const end = container?.state?.terminated;
  const cause =
    reason || !end
      ? `ended (${reason ?? phase ?? ''})${message ? `: ${message.trim().replace(/\.$/, '')}` : ''}`
      : `had its ${init ? 'init ' : ''}container ${container.name} end with exit code ${end.exitCode} (${end.reason ?? 'Error'})`;
  return `Pod ${pod.metadata.name} ${cause}.`;
}
