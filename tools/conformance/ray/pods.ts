// A cluster's Pods as KubeRay v1.7.0 makes them, worked out from the manifest alone.
import { ownerOf, same, without } from '../compare.js';

const UNITS = { m: 1e-3, '': 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

export function numberOf(quantity = 0) {
  const [, digits, unit] = /^([\d.]+)(\w*)$/.exec(String(quantity));
  return Number(digits) * UNITS[unit];
}

export const headServiceOf = ({ metadata, spec }) =>
  spec.headGroupSpec.headService?.metadata?.name ?? `${metadata.name}-head-svc`;
const hostOf = (cluster) =>
  `${headServiceOf(cluster)}.${cluster.metadata.namespace}.svc.cluster.local`;
const gcsPortOf = ({ spec }) => spec.headGroupSpec.rayStartParams?.port ?? '6379';
const isTolerant = ({ metadata, spec }) =>
  Boolean(spec.gcsFaultToleranceOptions) || metadata.annotations?.['ray.io/ft-enabled'] === 'true';
const isEmbedded = ({ spec }) => spec.gcsFaultToleranceOptions?.backend === 'rocksdb';
export const hasRedis = (cluster) => isTolerant(cluster) && !isEmbedded(cluster);
const isOfService = ({ metadata }) =>
  metadata.labels?.['ray.io/originated-from-crd'] === 'RayService';
export const servePortOf = ({ template }) =>
  template.spec.containers[0].ports?.find(({ name }) => name === 'serve')?.containerPort ?? 8000;
export const replicasOf = ({ replicas = 0, minReplicas = 0, maxReplicas = Infinity }) =>
  Math.min(Math.max(replicas, minReplicas), maxReplicas);

function startLine(cluster, group) {
  const { limits = {}, requests = {} } = group.template.spec.containers[0].resources ?? {};
  const up = (quantity) => Math.ceil(numberOf(quantity)) || undefined;
  const isHead = !group.groupName;
  const flags = {
    'num-cpus': up(limits.cpu ?? requests.cpu),
    memory: up(limits.memory),
    'num-gpus': up(limits['nvidia.com/gpu']),
    resources: limits['google.com/tpu'] && `'{"TPU":${limits['google.com/tpu']}}'`,
    ...(isHead
      ? { 'dashboard-host': '0.0.0.0' }
      : { address: `${hostOf(cluster)}:${gcsPortOf(cluster)}` }),
    'metrics-export-port': '8080',
    'dashboard-agent-listen-port': '52365',
    ...group.rayStartParams,
    block: 'true',
    ...(isHead && cluster.spec.enableInTreeAutoscaling && { 'no-monitor': 'true' }),
    ...(isHead &&
      cluster.spec.gcsFaultToleranceOptions?.redisPassword && {
        'redis-password': '$REDIS_PASSWORD',
      }),
  };
  const words = Object.keys(flags)
    .sort()
    .filter((key) => flags[key] !== undefined && flags[key] !== 'false')
    .map((key) => (flags[key] === 'true' ? ` --${key} ` : ` --${key}=${flags[key]} `));
  return `ray start ${isHead ? '--head ' : ''}${words.join('')}`;
}

function valueOf({ value = '', valueFrom }) {
  const { fieldRef, secretKeyRef, resourceFieldRef } = valueFrom ?? {};
  return (
    fieldRef?.fieldPath ??
    resourceFieldRef?.resource ??
    (secretKeyRef ? `${secretKeyRef.name}/${secretKeyRef.key}` : value)
  );
}
const envOf = ({ env }) =>
  Object.fromEntries((env ?? []).map((variable) => [variable.name, valueOf(variable)]));

function tokenEnv({ metadata, spec: { authOptions } }) {
  if (authOptions?.mode !== 'token') return { RAY_AUTH_MODE: 'disabled' };
  return authOptions.enableK8sTokenAuth
    ? { RAY_AUTH_MODE: 'token', RAY_ENABLE_K8S_TOKEN_AUTH: 'true' }
    : {
        RAY_AUTH_MODE: 'token',
        RAY_AUTH_TOKEN: `${authOptions.secretName ?? metadata.name}/auth_token`,
      };
}

function headEnv(cluster) {
  const { gcsFaultToleranceOptions: redis, autoscalerOptions } = cluster.spec;
  const creator = cluster.metadata.labels?.['ray.io/originated-from-crd'] ?? 'RayCluster';
  return {
    RAY_ADDRESS: `127.0.0.1:${gcsPortOf(cluster)}`,
    RAY_USAGE_STATS_EXTRA_TAGS: `kuberay_version=v1.7.0;kuberay_crd=${creator}`,
    RAY_enable_autoscaler_v2: { v1: 'false', v2: 'true' }[autoscalerOptions?.version],
    ...(isEmbedded(cluster) && { RAY_gcs_storage: 'rocksdb', RAY_gcs_storage_path: '/data/gcs' }),
    ...(hasRedis(cluster) && {
      RAY_external_storage_namespace: redis?.externalStorageNamespace ?? cluster.metadata.uid,
      RAY_REDIS_ADDRESS: redis?.redisAddress,
      REDIS_PASSWORD: redis?.redisPassword && valueOf(redis.redisPassword),
    }),
  };
}

const IDENTITY = {
  RAY_CLUSTER_NAME: "metadata.labels['ray.io/cluster']",
  RAY_CLUSTER_NAMESPACE: 'metadata.namespace',
};

function checkRayContainer(cluster, group, actual, at) {
  const written = group.template.spec.containers[0];
  const start = startLine(cluster, group);
  const own = [...(written.command ?? []), ...(written.args ?? [])]
    .map((word) => ` ${word} `)
    .join('');
  const isKept =
    own.includes('ray start') ||
    cluster.metadata.annotations?.['ray.io/overwrite-container-cmd'] === 'true';
  const script = `${own ? `${own} && ` : ''}ulimit -n \${RAY_START_ULIMIT_OPEN_FILES:-65536}; ${start}`;
  same(
    `${at} command`,
    [actual.command, actual.args],
    isKept ? [written.command, written.args] : [['/bin/bash', '-c', '--'], [script]],
  );

  const workerEnv = {
    RAY_ADDRESS: `${hostOf(cluster)}:${gcsPortOf(cluster)}`,
    RAY_gcs_rpc_server_reconnect_timeout_s: isTolerant(cluster) ? '600' : undefined,
  };
  same(`${at} env`, envOf(actual), {
    RAY_PORT: gcsPortOf(cluster),
    RAY_USAGE_STATS_KUBERAY_IN_USE: '1',
    RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE: '1',
    ...(group.groupName ? workerEnv : headEnv(cluster)),
    ...(isOfService(cluster) && {
      RAY_timeout_ms_task_wait_for_death_info: '0',
      RAY_gcs_server_request_timeout_seconds: '5',
      RAY_SERVE_KV_TIMEOUT_S: '5',
    }),
    ...tokenEnv(cluster),
    ...envOf(written),
    ...IDENTITY,
    ...(group.groupName && { FQ_RAY_IP: hostOf(cluster), RAY_IP: headServiceOf(cluster) }),
    RAY_NODE_TYPE_NAME: "metadata.labels['ray.io/group']",
    RAY_CLOUD_INSTANCE_ID: 'metadata.name',
    KUBERAY_GEN_RAY_START_CMD: start,
  });

  const ports = (written.ports ?? []).map(({ name, containerPort }) => [name, containerPort]);
  same(
    `${at} ports`,
    actual.ports.map(({ name, containerPort }) => [name, containerPort]),
    ports.some(([name]) => name === 'metrics') ? ports : [...ports, ['metrics', 8080]],
  );
  same(
    `${at} mounts /dev/shm`,
    actual.volumeMounts.some(({ mountPath }) => mountPath === '/dev/shm'),
    true,
  );

  const minor = Number(cluster.spec.rayVersion?.split('.')[1] ?? 0);
  for (const [kind, delay, failures] of [
    ['readinessProbe', 10, 10],
    ['livenessProbe', 30, 120],
  ]) {
    if (written[kind]) continue;
    const { httpGet, exec, initialDelaySeconds, timeoutSeconds, failureThreshold } = actual[kind];
    const asked = httpGet
      ? [`${httpGet.port}${httpGet.path}`]
      : exec.command[2].match(/(?<=localhost:)\S+/g);
    const old = [
      '52365/api/local_raylet_healthz',
      ...(group.groupName ? [] : ['8265/api/gcs_healthz']),
    ];
    const isOfProxy = kind === 'readinessProbe' && group.groupName && isOfService(cluster);
    const usual = minor >= 53 ? ['52365/api/healthz'] : old;
    same(
      `${at} ${kind}`,
      [asked, initialDelaySeconds, timeoutSeconds, failureThreshold],
      [
        isOfProxy ? [...old, `${servePortOf(group)}/-/healthz`] : usual,
        delay,
        group.groupName ? 2 : 5,
        isOfProxy ? 1 : failures,
      ],
    );
  }
}

function checkAutoscaler(cluster, { spec }) {
  const { autoscalerOptions: options = {}, headGroupSpec } = cluster.spec;
  const start =
    'ray kuberay-autoscaler --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)';
  const sidecar = spec.containers.at(-1);
  same(
    'the autoscaler',
    [sidecar.image, sidecar.args, spec.serviceAccountName],
    [
      options.image ?? spec.containers[0].image,
      options.args ?? [start],
      headGroupSpec.template.spec.serviceAccountName ?? cluster.metadata.name,
    ],
  );
  same("the autoscaler's env", envOf(sidecar), {
    ...IDENTITY,
    RAY_HEAD_POD_NAME: 'metadata.name',
    KUBERAY_CRD_VER: 'v1',
    KUBERAY_GEN_AUTOSCALER_START_CMD: start,
    ...tokenEnv(cluster),
    ...envOf(options),
  });
}

function checkPod(cluster, group, pod) {
  const { name, uid } = cluster.metadata;
  const type = group.groupName ? 'worker' : 'head';
  const at = `Pod ${pod.metadata.name}`;
  const stem = (group.groupName ? `${name}-${group.groupName}` : name).slice(0, 50).toLowerCase();
  same(
    `${at} prefix and owner`,
    [pod.metadata.generateName, ownerOf(pod)],
    [`${stem}-${type}-`, uid],
  );
  same(`${at} labels`, without(pod.metadata.labels, /replica-/), {
    'app.kubernetes.io/name': 'kuberay',
    'app.kubernetes.io/created-by': 'kuberay-operator',
    'ray.io/is-ray-node': 'yes',
    'ray.io/identifier': `${name}-${type}`,
    ...group.template.metadata?.labels,
    'ray.io/cluster': name,
    'ray.io/node-type': type,
    'ray.io/group': group.groupName ?? 'headgroup',
    ...(isOfService(cluster) && { 'ray.io/serve': 'true' }),
  });
  if (type === 'head')
    same(
      `${at} ray.io/ft-enabled`,
      pod.metadata.annotations['ray.io/ft-enabled'],
      String(isTolerant(cluster)),
    );

  const namesOf = (containers) => (containers ?? []).map((container) => container.name);
  const hasAutoscaler = type === 'head' && cluster.spec.enableInTreeAutoscaling;
  const { containers, initContainers } = group.template.spec;
  same(`${at} containers`, namesOf(pod.spec.containers), [
    ...namesOf(containers),
    ...(hasAutoscaler ? ['autoscaler'] : []),
  ]);
  same(`${at} init containers`, namesOf(pod.spec.initContainers), [
    ...namesOf(initContainers),
    ...(type === 'worker' ? ['wait-gcs-ready'] : []),
  ]);
  checkRayContainer(cluster, group, pod.spec.containers[0], at);
  if (hasAutoscaler) checkAutoscaler(cluster, pod);
}

export function checkPods(cluster, pods) {
  const { headGroupSpec, workerGroupSpecs = [] } = cluster.spec;
  let count = 0;
  for (const group of [headGroupSpec, ...workerGroupSpecs]) {
    const { groupName, numOfHosts = 1 } = group;
    const members = pods.filter(
      ({ metadata }) => metadata.labels['ray.io/group'] === (groupName ?? 'headgroup'),
    );
    const places = members.map(
      ({ metadata: { labels } }) =>
        `${labels['ray.io/worker-group-replica-index'] ?? ''}/${labels['ray.io/replica-host-index'] ?? ''}`,
    );
    const expected = Array.from(
      { length: replicasOf(group) * numOfHosts },
      (_, at) => `${Math.floor(at / numOfHosts)}/${numOfHosts > 1 ? at % numOfHosts : ''}`,
    );
    same(
      `the replica and host indexes of ${groupName ?? 'the head'}`,
      places.sort(),
      groupName ? expected.sort() : ['/'],
    );
    for (const pod of members) checkPod(cluster, group, pod);
    count += members.length;
  }
  same('the number of Pods', pods.length, count);
}
