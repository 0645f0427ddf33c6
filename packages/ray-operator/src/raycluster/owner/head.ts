// The head of a RayJob's or a RayService's cluster: where its dashboard is, and which run of Ray it holds.
import { RayLabel, type RayCluster } from '@headway-k8s/api';
import { isDeleting, Service, type Manifest, type Pod, type View } from '@headway-k8s/core';
import { isFaultTolerant } from '../../cluster-spec/fault-tolerance.js';
import { headHost, headServiceName, type NamedCluster } from '../../cluster-spec/names.js';
import { dashboardPortOf } from '../../cluster-spec/ports.js';
import { readSpec } from '../../cluster-spec/spec.js';
import { dashboardBase } from '../../dashboard/route.js';
import { headServiceOf } from '../auxiliary/services.js';
import { belongsTo, hasTerminated, isHead, rayStatusOf } from '../pods/pod-state.js';
import type { DashboardSettings } from '../../settings/job.js';

export interface ClusterHead {
  /** The head Pod that runs, or else one that did or will. */
  readonly pod?: Pod;
  /** Set while Ray runs in it. Another start of Ray has another id. */
  readonly run?: { readonly id: string; readonly startedAt: string };
  /** Whether a new head knows the jobs of the last. */
  readonly faultTolerant: boolean;
  /** The head Service as the spec has it. */
  readonly service?: Manifest<Service>;
  /** Why there is no way to the dashboard, if there is none. */
  readonly fault?: string;
  /** The dashboard's host and port, for a Pod. */
  readonly dashboard?: string;
  /** The dashboard, for this operator. */
  readonly base?: string;
}

export const NO_HEAD: ClusterHead = { faultTolerant: false };

/**
 * Finds the dashboard's port in the stored Service alone, so that no spec can point the operator's
 * calls elsewhere.
 */
function findDashboard(view: View, cluster: NamedCluster) {
  const name = headServiceName(cluster);
  const service = view.get(Service, { name, namespace: cluster.metadata.namespace });
  const { type, selector } = service?.spec ?? {};
  if (!service) return `the head Service ${name} does not exist`;
  if (type === 'ExternalName' || selector?.[RayLabel.cluster] !== cluster.metadata.name)
    return `the head Service ${name} does not lead to the cluster's Pods`;
  return dashboardPortOf(service) ?? `the head Service ${name} has no port named dashboard`;
}

const isAlive = (pod: Pod, cluster: RayCluster) => !hasTerminated(pod, cluster) && !isDeleting(pod);

function runOf(pod: Pod | undefined, cluster: RayCluster): ClusterHead['run'] {
  const { state, restartCount = 0 } =
    (pod && isAlive(pod, cluster) ? rayStatusOf(pod, cluster) : undefined) ?? {};
  const startedAt = state?.running?.startedAt;
  return pod && startedAt ? { id: `${pod.metadata.uid}/${restartCount}`, startedAt } : undefined;
}

export function headOf(
  view: View,
  cluster: RayCluster,
  pods: readonly Pod[],
  settings: DashboardSettings,
): ClusterHead {
  const { metadata } = cluster;
  const heads = pods.filter((pod) => isHead(pod) && belongsTo(cluster, pod));
  const pod =
    heads.find((one) => runOf(one, cluster)) ??
    heads.find((one) => isAlive(one, cluster)) ??
    heads[0];
  const { spec } = readSpec(cluster.spec);
  const faultTolerant = isFaultTolerant(spec, metadata.annotations);
  const head = { pod, run: runOf(pod, cluster), faultTolerant };
  const named = { metadata, spec };
  const dashboard = findDashboard(view, named);
  if (typeof dashboard === 'string') return { ...head, fault: dashboard };

  const { port, targetPort } = dashboard;
  const host = headHost(named, settings.cluster);
  const isDirect = settings.route.includes('{podIP}') && typeof targetPort === 'number';
  const base = dashboardBase(settings.route, {
    namespace: metadata.namespace ?? '',
    cluster: metadata.name,
    service: headServiceName(named),
    host,
    port: isDirect ? targetPort : port,
    // An ended Pod's address may be another's by now.
    podIP: pod && !hasTerminated(pod, cluster) ? pod.status?.podIP : undefined,
  });
  return {
    ...head,
    service: spec && headServiceOf(named, settings.cluster),
    dashboard: `${host}:${port}`,
    base,
    fault: base ? undefined : 'no head Pod has an address',
  };
}
