// From a group's template to the Pod that runs a Ray node.
import { RayAnnotation, RayLabel, type WorkerGroupSpec } from '@headway-k8s/api';
import { DEFAULT_CONTAINER, draftOf } from '@headway-k8s/core';
import type { Container, Draft, Labels, ObjectMeta, PodSpec } from '@headway-k8s/core';
import { usesRedis } from '@headway-k8s/jobs';
import {
  bash,
  CLUSTER_IDENTITY,
  defaultVariables,
  fieldVariable,
  mount,
  setVariables,
  START_COMMAND_VARIABLE,
} from '../../cluster-spec/container.js';
import {
  isEmbedded,
  isFaultTolerant,
  redisParams,
  redisVariables,
  storageNamespaceOf,
} from '../../cluster-spec/fault-tolerance.js';
import {
  HEAD_GROUP,
  headHost,
  headServiceName,
  identityLabels,
  podName,
  type NodeType,
} from '../../cluster-spec/names.js';
import { PORTS, servePortOf } from '../../cluster-spec/ports.js';
import {
  isTrue,
  originKindOf,
  podSpecOf,
  rayContainerOf,
  type CheckedCluster,
  type GroupSpec,
} from '../../cluster-spec/spec.js';
import { KUBERAY_VERSION } from '../../cluster-spec/version.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import { authEnvironment } from '../auxiliary/auth.js';
import {
  AUTOSCALER_V2_VARIABLE,
  autoscalerAccount,
  autoscalerContainer,
} from '../auxiliary/autoscaler.js';
import { mountStorage } from '../auxiliary/embedded-storage.js';
import { defaultAuthMode } from './auth-mode.js';
import { probesOf } from './probes.js';
import { startCommand, startParams, startScript } from './start-command.js';
import { waitForHead } from './wait-for-head.js';

export interface RayPod {
  metadata: Draft<ObjectMeta> & Record<'labels' | 'annotations', Record<string, string>>;
  spec: Draft<PodSpec>;
}

interface PodBuild {
  readonly cluster: CheckedCluster;
  readonly settings: ClusterSettings;
  readonly type: NodeType;
  readonly group: GroupSpec;
  readonly pod: RayPod;
  readonly ray: Draft<Container>;
}

/** Shorter timeouts, with which Serve keeps answering while a node or the GCS is down. */
const SERVE_VARIABLES = [
  { name: 'RAY_timeout_ms_task_wait_for_death_info', value: '0' },
  { name: 'RAY_gcs_server_request_timeout_seconds', value: '5' },
  { name: 'RAY_SERVE_KV_TIMEOUT_S', value: '5' },
];

const isOfService = (cluster: CheckedCluster) => originKindOf(cluster) === 'RayService';

const gcsPortOf = ({ spec }: CheckedCluster) =>
  spec.headGroupSpec.rayStartParams?.['port'] ?? String(PORTS['gcs-server']);

function begin(cluster: CheckedCluster, settings: ClusterSettings, group: GroupSpec): PodBuild {
  const [type, groupName] =
    'groupName' in group ? (['worker', group.groupName] as const) : (['head', HEAD_GROUP] as const);
  const { labels, annotations, finalizers } = draftOf(group.template.metadata ?? {});
  const keepsCommand = isTrue(cluster.metadata.annotations?.[RayAnnotation.overwriteCommand]);
  const metadata = {
    namespace: cluster.metadata.namespace,
    finalizers,
    labels: {
      ...settings.defaultLabels,
      ...identityLabels(cluster, type),
      [RayLabel.isRayNode]: 'yes',
      ...labels,
      ...group.labels,
      [RayLabel.cluster]: cluster.metadata.name,
      [RayLabel.nodeType]: type,
      [RayLabel.group]: groupName,
      // A worker's probe says whether it takes requests. The RayService's controller says so for a head.
      ...(isOfService(cluster) && { [RayLabel.serve]: String(type === 'worker') }),
    },
    annotations: {
      [DEFAULT_CONTAINER]: rayContainerOf(group).name,
      ...settings.defaultAnnotations,
      ...annotations,
      ...(keepsCommand && { [RayAnnotation.overwriteCommand]: 'true' }),
    },
  };
  const spec = draftOf(podSpecOf(group));
  const { enableInTreeAutoscaling, autoscalerOptions } = cluster.spec;
  // Autoscaler v2 maps each Pod to one Ray node, and a container's restart would start another.
  if (enableInTreeAutoscaling && autoscalerOptions?.version === 'v2') spec.restartPolicy = 'Never';
  return {
    cluster,
    settings,
    type,
    group,
    pod: { metadata, spec },
    ray: spec.containers[0] ?? { name: '' },
  };
}

function authenticate({ cluster, pod }: PodBuild, container: Draft<Container>): void {
  defaultVariables(container, authEnvironment(cluster));
  const isMounted = container.volumeMounts?.some(({ name }) => name === 'ray-token');
  if (!cluster.spec.authOptions?.enableK8sTokenAuth || isMounted) return;
  const projected = { sources: [{ serviceAccountToken: { path: 'token' } }] };
  const at = { mountPath: '/var/run/secrets/ray.io/serviceaccount', readOnly: true };
  mount(pod.spec, container, { name: 'ray-token', projected }, at);
}

function describeNode({ cluster, settings, type, pod, ray }: PodBuild, start: string): void {
  const host = headHost(cluster, settings);
  const port = gcsPortOf(cluster);
  const head = [
    { name: 'FQ_RAY_IP', value: host },
    { name: 'RAY_IP', value: headServiceName(cluster) },
  ];
  for (const container of pod.spec.initContainers ?? []) setVariables(container, head);
  defaultVariables(ray, settings.defaultVariables);
  setVariables(ray, [
    ...(type === 'worker' ? head : []),
    ...CLUSTER_IDENTITY,
    fieldVariable('RAY_CLOUD_INSTANCE_ID', 'metadata.name'),
    fieldVariable('RAY_NODE_TYPE_NAME', `metadata.labels['${RayLabel.group}']`),
    { name: START_COMMAND_VARIABLE, value: start },
  ]);
  defaultVariables(ray, [
    { name: 'RAY_PORT', value: port },
    ...(isOfService(cluster) ? SERVE_VARIABLES : []),
    { name: 'RAY_ADDRESS', value: `${type === 'head' ? '127.0.0.1' : host}:${port}` },
    { name: 'RAY_USAGE_STATS_KUBERAY_IN_USE', value: '1' },
  ]);
  const tags = `kuberay_version=${KUBERAY_VERSION};kuberay_crd=${originKindOf(cluster) ?? 'RayCluster'}`;
  if (type === 'head') setVariables(ray, [{ name: 'RAY_USAGE_STATS_EXTRA_TAGS', value: tags }]);
  defaultVariables(ray, [{ name: 'RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE', value: '1' }]);
}

function finish(build: PodBuild, params: Labels): RayPod {
  const { cluster, settings, type, group, pod, ray } = build;
  authenticate(build, ray);
  if (!ray.ports?.some(({ name }) => name === 'metrics'))
    (ray.ports ??= []).push({ name: 'metrics', containerPort: PORTS.metrics });
  if (!('plasma-directory' in params)) {
    const sizeLimit = ray.resources?.limits?.['memory'] ?? ray.resources?.requests?.['memory'];
    const volume = { name: 'shared-mem', emptyDir: { medium: 'Memory', sizeLimit } };
    mount(pod.spec, ray, volume, { mountPath: '/dev/shm' });
  }

  const start = startCommand(type, params);
  const script = startScript(ray, start);
  if (script && !isTrue(pod.metadata.annotations[RayAnnotation.overwriteCommand]))
    Object.assign(ray, { command: bash(settings), args: [script] });
  describeNode(build, start);
  defaultAuthMode(cluster, ray);
  if (settings.probes) {
    const servePort = type === 'worker' && isOfService(cluster) ? servePortOf(group) : undefined;
    const probes = probesOf(type, params, cluster.spec.rayVersion, servePort);
    ray.readinessProbe ??= probes.readinessProbe;
    ray.livenessProbe ??= probes.livenessProbe;
  }
  pod.spec.containers.push(...draftOf(settings.sidecars[type]));
  return pod;
}

function addAutoscaler(build: PodBuild): Draft<Container> {
  const { cluster, settings, pod, ray } = build;
  const autoscaler = draftOf(autoscalerContainer(cluster, settings));
  authenticate(build, autoscaler);
  defaultAuthMode(cluster, autoscaler);
  pod.spec.containers.push(autoscaler);
  pod.spec.serviceAccountName = autoscalerAccount(cluster);
  const version = cluster.spec.autoscalerOptions?.version;
  if (version)
    setVariables(ray, [{ name: AUTOSCALER_V2_VARIABLE, value: String(version === 'v2') }]);
  return autoscaler;
}

export function headPod(cluster: CheckedCluster, settings: ClusterSettings): RayPod {
  const { spec, metadata } = cluster;
  const build = begin(cluster, settings, spec.headGroupSpec);
  const { pod, ray } = build;
  const stem = podName(metadata.name, 'head');
  const name = settings.fixedHeadName ? stem : spec.headGroupSpec.template.metadata?.name;
  Object.assign(pod.metadata, name ? { name } : { generateName: `${stem}-` });

  const autoscaler = spec.enableInTreeAutoscaling && addAutoscaler(build);
  pod.metadata.annotations[RayAnnotation.faultTolerance] = String(
    isFaultTolerant(spec, metadata.annotations),
  );
  if (isEmbedded(spec)) mountStorage(cluster, pod.spec, ray);
  if (usesRedis(spec, metadata.annotations)) {
    pod.metadata.annotations[RayAnnotation.storageNamespace] = storageNamespaceOf(cluster);
    defaultVariables(ray, redisVariables(cluster));
  }

  const forced = {
    ...redisParams(spec),
    ...(spec.enableInTreeAutoscaling && { 'no-monitor': 'true' }),
  };
  finish(build, startParams(spec.headGroupSpec, { 'dashboard-host': '0.0.0.0' }, forced));
  for (const container of autoscaler ? [ray, autoscaler] : [])
    mount(pod.spec, container, { name: 'ray-logs', emptyDir: {} }, { mountPath: '/tmp/ray' });
  return pod;
}

export function workerPod(
  cluster: CheckedCluster,
  settings: ClusterSettings,
  group: WorkerGroupSpec,
): RayPod {
  const build = begin(cluster, settings, group);
  const { pod, ray } = build;
  pod.metadata.generateName = `${podName(`${cluster.metadata.name}-${group.groupName}`, 'worker')}-`;
  const address = `${headHost(cluster, settings)}:${gcsPortOf(cluster)}`;
  if (settings.waitForHead) {
    const wait = draftOf(waitForHead(ray, address, settings));
    authenticate(build, wait);
    defaultAuthMode(cluster, wait);
    (pod.spec.initContainers ??= []).push(wait);
  }
  // Workers wait for the GCS long enough for a head to be replaced.
  if (isFaultTolerant(cluster.spec, cluster.metadata.annotations))
    defaultVariables(ray, [{ name: 'RAY_gcs_rpc_server_reconnect_timeout_s', value: '600' }]);
  return finish(build, startParams(group, { address }, {}));
}
