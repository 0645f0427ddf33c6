import { RayLabel, type RayCluster } from '@headway-k8s/api';
import {
  byName,
  controllerOf,
  hasEnded,
  hasLabel,
  isDeleting,
  isPodReady,
  nodeReadiness,
  Pod,
  warningEvents,
} from '@headway-k8s/core';
import type { ContainerStatus, ObjectMeta, ObjectName, Use, View } from '@headway-k8s/core';
import { rayClusterSelector } from '@headway-k8s/jobs';
import { desiredReplicas, podCount } from '../../cluster-spec/size.js';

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
    .filter((pod) => isHead(pod) || typeOf(pod) === 'worker')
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

export function rayStatusOf({ spec, status }: Pod): ContainerStatus | undefined {
  return status?.containerStatuses?.find(({ name }) => name === spec.containers[0]?.name);
}

/** Whether Ray has ended in a Pod and will not be restarted, though a sidecar may run on. */
export function hasTerminated(pod: Pod): boolean {
  const hasStopped = rayStatusOf(pod)?.state?.terminated !== undefined;
  return hasEnded(pod) || (hasStopped && pod.spec.restartPolicy === 'Never');
}

export function isRunning(pod: Pod): boolean {
  return pod.status?.phase === 'Running' && !isDeleting(pod);
}

export function isReady(pod: Pod): boolean {
  return isRunning(pod) && isPodReady(pod);
}

/** Whether the head and all desired workers are ready. `status.state` says only that they once were. */
export function isReadyNow(cluster: RayCluster, pods: readonly Pod[]): boolean {
  const { spec } = cluster;
  if (!spec || spec.suspend || isDeleting(cluster)) return false;
  const ready = pods.filter((pod) => isReady(pod) && belongsTo(cluster, pod));
  return (
    ready.some(isHead) &&
    (spec.workerGroupSpecs ?? []).every(
      (group) => workersOf(ready, group.groupName).length >= podCount(group, desiredReplicas),
    )
  );
}

export function describeTermination(pod: Pod): string {
  const { reason, message, initContainerStatuses = [], phase } = pod.status ?? {};
  const init = initContainerStatuses.find(({ state }) => state?.terminated?.exitCode);
  const container = init ?? rayStatusOf(pod);
  const end = container?.state?.terminated;
  const cause =
    reason || !end
      ? `ended (${reason ?? phase ?? ''})${message ? `: ${message.trim().replace(/\.$/, '')}` : ''}`
      : `had its ${init ? 'init ' : ''}container ${container.name} end with exit code ${end.exitCode} (${end.reason ?? 'Error'})`;
  return `Pod ${pod.metadata.name} ${cause}.`;
}
