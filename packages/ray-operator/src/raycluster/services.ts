import { RayAnnotation, RayLabel, type RayClusterSpec } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  isDeleting,
  progressing,
  Service,
  waiting,
} from '@headway-k8s/core';
import type { Manifest, Use, View } from '@headway-k8s/core';
import { combineSteps, type Step } from '@headway-k8s/jobs';
import { createChild } from './companion.js';
import { headServiceName, identityLabels, shortLabel, type NamedCluster } from './names.js';
import type { ClusterSettings } from './settings.js';
import { isTrue, rayContainerOf, type Cluster } from './spec.js';

/** All of them, as a cluster's Services have no label in common. */
export const SERVICE_USE: Use = { kind: Service, watch: true, verbs: ['create'] };

export const PORTS = {
  client: 10001,
  'gcs-server': 6379,
  dashboard: 8265,
  serve: 8000,
  metrics: 8080,
};

export function headPortsOf(spec: RayClusterSpec | undefined): { name: string; port: number }[] {
  const listed = ((spec && rayContainerOf(spec.headGroupSpec).ports) ?? []).map(
    ({ name, containerPort }) => [name || `${containerPort}-port`, containerPort] as const,
  );
  // The API server refuses two ports of one name or number.
  const hasMetrics = listed.some(([name, port]) => name === 'metrics' || port === PORTS.metrics);
  const metrics = hasMetrics ? [] : [['metrics', PORTS.metrics] as const];
  const ports = listed.length > 0 ? Object.fromEntries([...listed, ...metrics]) : PORTS;
  return Object.entries(ports)
    .map(([name, port]) => ({ name, port }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function servePortsOf(spec: RayClusterSpec) {
  return headPortsOf(spec).filter(({ name }) => /^serve(-|$)/.test(name));
}

/** Without an owner. The cluster's spec must be valid. */
export function headServiceOf(cluster: NamedCluster, settings: ClusterSettings): Manifest<Service> {
  const head = cluster.spec?.headGroupSpec;
  const given = head?.headService;
  const onPod = { ...head?.template.metadata?.labels, ...head?.labels };
  const standard = { ...identityLabels(cluster, 'head'), [RayLabel.nodeType]: 'head' };
  const overridable = [RayLabel.application, RayLabel.createdBy, RayLabel.identifier] as string[];
  const selector = {
    ...standard,
    ...Object.fromEntries(Object.entries(onPod).filter(([key]) => overridable.includes(key))),
  };

  const own = given?.spec?.ports ?? [];
  const generated = headPortsOf(cluster.spec)
    .filter(({ name, port }) => !own.some((other) => other.name === name || other.port === port))
    .filter(({ port }, at, all) => all.findIndex((other) => other.port === port) === at)
    .map((port) => ({ ...port, appProtocol: 'tcp' }));
  const type = given?.spec?.type || head?.serviceType || undefined;
  const isHeadless = !given && !settings.headClusterIp && (type ?? 'ClusterIP') === 'ClusterIP';
  return {
    metadata: {
      name: headServiceName(cluster),
      namespace: cluster.metadata.namespace,
      labels: { ...given?.metadata?.labels, ...selector },
      annotations: { ...given?.metadata?.annotations, ...cluster.spec?.headServiceAnnotations },
      finalizers: given?.metadata?.finalizers,
    },
    spec: {
      ...given?.spec,
      ...(isHeadless && { clusterIP: 'None', publishNotReadyAddresses: true }),
      type,
      selector,
      ports: [...own, ...generated],
    },
  };
}

function workersService({ metadata: { name } }: Cluster): Manifest<Service> {
  return {
    metadata: { name: `${name}-headless`, labels: { 'ray.io/headless-worker-svc': name } },
    spec: {
      type: 'ClusterIP',
      clusterIP: 'None',
      publishNotReadyAddresses: true,
      selector: { [RayLabel.cluster]: name, [RayLabel.nodeType]: 'worker' },
    },
  };
}

function serveService({ metadata: { name }, spec }: Cluster): Manifest<Service> {
  const labels = {
    [RayLabel.originName]: name,
    [RayLabel.originKind]: 'RayCluster',
    'ray.io/serve': shortLabel(`${name}-serve`),
  };
  return {
    metadata: { name: `${name}-serve-svc`, labels },
    spec: {
      type: spec.headGroupSpec.serviceType,
      selector: { [RayLabel.cluster]: name },
      ports: servePortsOf(spec),
    },
  };
}

/** A Service that a person made for this cluster is as good as ours. */
function serves(service: Service, { metadata }: Cluster): boolean {
  const owner = controllerOf(service);
  return owner
    ? owner.uid === metadata.uid
    : service.spec?.selector?.[RayLabel.cluster] === metadata.name;
}

export function findHeadService(view: View, cluster: Cluster): Service | undefined {
  const service = view.get(Service, { ...cluster.metadata, name: headServiceName(cluster) });
  return service && serves(service, cluster) ? service : undefined;
}

function keepService(view: View, cluster: Cluster, manifest: Manifest<Service>): Step {
  const { name = '' } = manifest.metadata;
  const service = view.get(Service, { ...cluster.metadata, name });
  if (!service) return { writes: [createChild(cluster, Service, manifest)], held: progressing };
  if (serves(service, cluster) && !isDeleting(service)) return {};
  const owner = controllerOf(service);
  const state = isDeleting(service)
    ? 'is still being deleted'
    : owner
      ? `belongs to another ${owner.kind}, ${owner.name}`
      : "exists, and does not select this cluster's Pods";
  const held = waiting('NameTaken', `Service ${name} ${state}.`, { blockers: [blocker(service)] });
  return { held };
}

/** Services are made when they are missing, and never changed. */
export function keepServices(view: View, cluster: Cluster, settings: ClusterSettings): Step {
  const hasSlices = cluster.spec.workerGroupSpecs?.some(({ numOfHosts = 1 }) => numOfHosts > 1);
  const isServing = isTrue(cluster.metadata.annotations?.[RayAnnotation.serveService]);
  const manifests = [
    headServiceOf(cluster, settings),
    ...(hasSlices ? [workersService(cluster)] : []),
    ...(isServing ? [serveService(cluster)] : []),
  ];
  return combineSteps(manifests.map((manifest) => keepService(view, cluster, manifest)));
}
