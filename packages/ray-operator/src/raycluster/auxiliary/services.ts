import { RayAnnotation, RayLabel } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  isControlledBy,
  isDeleting,
  patch,
  progressing,
  Service,
  waiting,
} from '@headway-k8s/core';
import type { Manifest, Outcome, Pod, Use, View, Write } from '@headway-k8s/core';
import { combineSteps, rayClusterSelector, type Step } from '@headway-k8s/jobs';
import {
  headServiceName,
  identityLabels,
  shortLabel,
  type NamedCluster,
} from '../../cluster-spec/names.js';
import { headPortsOf, servePortsOf } from '../../cluster-spec/ports.js';
import { isTrue, type CheckedCluster } from '../../cluster-spec/spec.js';
import { createOwned } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';

/** All Services are watched, as a cluster's have no label in common. */
export const SERVICE_USE: Use = { kind: Service, watch: true, verbs: ['create', 'patch'] };

/** The labels in the head Service's selector that a head's template may override. */
const OVERRIDABLE: readonly string[] = [
  RayLabel.application,
  RayLabel.createdBy,
  RayLabel.identifier,
];

/** The head Service's manifest, without an owner. The cluster's spec must be valid. */
export function headServiceOf(cluster: NamedCluster, settings: ClusterSettings): Manifest<Service> {
  const head = cluster.spec?.headGroupSpec;
  const given = head?.headService;
  const onPod = { ...head?.template.metadata?.labels, ...head?.labels };
  const standard = { ...identityLabels(cluster, 'head'), [RayLabel.nodeType]: 'head' };
  const selector = {
    ...standard,
    ...Object.fromEntries(Object.entries(onPod).filter(([key]) => OVERRIDABLE.includes(key))),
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

function workersService({ metadata: { name } }: CheckedCluster): Manifest<Service> {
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

function serveService({ metadata: { name }, spec }: CheckedCluster): Manifest<Service> {
  const labels = {
    [RayLabel.originName]: name,
    [RayLabel.originKind]: 'RayCluster',
    [RayLabel.serve]: shortLabel(`${name}-serve`),
  };
  return {
    metadata: { name: `${name}-serve-svc`, labels },
    spec: {
      type: spec.headGroupSpec.serviceType,
      selector: rayClusterSelector(name),
      ports: servePortsOf(spec),
    },
  };
}

/**
 * Whether a Service is this cluster's. One that a user made counts, if it selects the cluster's
 * Pods.
 */
function serves(service: Service, { metadata }: CheckedCluster): boolean {
  const owner = controllerOf(service);
  return owner
    ? owner.uid === metadata.uid
    : service.spec?.selector?.[RayLabel.cluster] === metadata.name;
}

export function findHeadService(view: View, cluster: CheckedCluster): Service | undefined {
  const service = view.get(Service, { ...cluster.metadata, name: headServiceName(cluster) });
  return service && serves(service, cluster) ? service : undefined;
}

/** Keeps a selector in step with the head's labels. They are the spec's only once it is replaced. */
export function followHead(service: Service, head: Pod | undefined): Write[] {
  const changes = OVERRIDABLE.flatMap((key) => {
    const selected = service.spec?.selector?.[key];
    const label = head?.metadata.labels?.[key];
    return selected !== undefined && label !== undefined && selected !== label
      ? [[key, label] as const]
      : [];
  });
  if (changes.length === 0) return [];
  const follow = patch(
    Service,
    service,
    ({ spec }) => Object.assign(spec?.selector ?? {}, Object.fromEntries(changes)),
    { refusedAs: 'FailedToUpdateService' },
  );
  return [follow];
}

/** Makes the cluster's own head Service select the head, or reports one that does not. */
export function reconcileHeadSelector(
  view: View,
  cluster: CheckedCluster,
  head: Pod | undefined,
): { readonly writes: readonly Write[]; readonly wait?: Outcome } {
  const service = findHeadService(view, cluster);
  if (!service || !head || isDeleting(head)) return { writes: [] };
  const writes = isControlledBy(service, cluster) ? followHead(service, head) : [];
  const missed = Object.entries(service.spec?.selector ?? {}).find(
    ([key, value]) => head.metadata.labels?.[key] !== value,
  );
  if (!missed || writes.length > 0) return { writes };
  const message = `Service ${service.metadata.name} selects ${missed.join('=')}, which the head Pod ${head.metadata.name} does not have.`;
  return { writes, wait: waiting('HeadNotSelected', message, { blockers: [blocker(service)] }) };
}

function reconcileService(view: View, cluster: CheckedCluster, manifest: Manifest<Service>): Step {
  const { name = '' } = manifest.metadata;
  const service = view.get(Service, { ...cluster.metadata, name });
  if (!service) return { writes: [createOwned(cluster, Service, manifest)], held: progressing };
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

/** Creates the Services that are missing. */
export function reconcileServices(
  view: View,
  cluster: CheckedCluster,
  settings: ClusterSettings,
): Step {
  const hasSlices = cluster.spec.workerGroupSpecs?.some(({ numOfHosts = 1 }) => numOfHosts > 1);
  const isServing = isTrue(cluster.metadata.annotations?.[RayAnnotation.serveService]);
  const manifests = [
    headServiceOf(cluster, settings),
    ...(hasSlices ? [workersService(cluster)] : []),
    ...(isServing ? [serveService(cluster)] : []),
  ];
  return combineSteps(manifests.map((manifest) => reconcileService(view, cluster, manifest)));
}
