// All that a ready RayCluster must have, whoever made it.
import { PersistentVolumeClaim, Pod, Secret, Service, ServiceAccount } from '@headway-k8s/core';
import type { World } from '../../../e2e/harness/world.js';
import { ownerOf, same } from '../compare.js';
import { checkPods, hasRedis, headServiceOf, numberOf, replicasOf } from './pods.js';
import { kindOf } from './submit.js';

export const RayCluster = kindOf('ray.io', 'RayCluster');

const COMPANIONS = [
  ...[Service, Secret, ServiceAccount, PersistentVolumeClaim],
  ...['Role', 'RoleBinding'].map((kind) => kindOf('rbac.authorization.k8s.io', kind)),
  kindOf('networking.k8s.io', 'Ingress', 'ingresses'),
  kindOf('networking.k8s.io', 'NetworkPolicy', 'networkpolicies'),
];

function companionsOf(cluster) {
  const { name } = cluster.metadata;
  const {
    headGroupSpec: head,
    workerGroupSpecs: groups = [],
    authOptions: auth,
    ...spec
  } = cluster.spec;
  return [
    `Service ${headServiceOf(cluster)}`,
    cluster.hasServeService && `Service ${name}-serve-svc`,
    groups.some(({ numOfHosts }) => numOfHosts > 1) && `Service ${name}-headless`,
    auth?.mode === 'token' && !auth.secretName && !auth.enableK8sTokenAuth && `Secret ${name}`,
    spec.enableInTreeAutoscaling && [`Role ${name}`, `RoleBinding ${name}`],
    spec.enableInTreeAutoscaling &&
      !head.template.spec.serviceAccountName &&
      `ServiceAccount ${name}`,
    spec.gcsFaultToleranceOptions?.backend === 'rocksdb' && `PersistentVolumeClaim ${name}-gcs-pvc`,
    head.enableIngress && `Ingress ${name}-head-ingress`,
    spec.networkPolicy &&
      ['head', ...groups.map(({ groupName }) => `workers-${groupName}`)].map(
        (suffix) => `NetworkPolicy ${name}-${suffix}`,
      ),
  ]
    .flat()
    .filter(Boolean)
    .sort();
}

function checkHeadService(cluster, { metadata, spec }) {
  const { headService, serviceType, template } = cluster.spec.headGroupSpec;
  const listed = (template.spec.containers[0].ports ?? []).map(({ name, containerPort }) => [
    name ?? `${containerPort}-port`,
    containerPort,
  ]);
  const usual = { client: 10001, 'gcs-server': 6379, dashboard: 8265, serve: 8000 };
  const portsOf = (ports = []) => Object.fromEntries(ports.map(({ name, port }) => [name, port]));
  same("the head Service's ports", portsOf(spec.ports), {
    metrics: 8080,
    ...(listed.length > 0 ? Object.fromEntries(listed) : usual),
    ...portsOf(headService?.spec?.ports),
  });
  const type = headService?.spec?.type ?? serviceType ?? 'ClusterIP';
  same(
    "the head Service's type, and being headless",
    [spec.type, spec.clusterIP === 'None'],
    [type, type === 'ClusterIP' && !headService],
  );
  const selector = {
    'ray.io/cluster': cluster.metadata.name,
    'ray.io/node-type': 'head',
    'ray.io/identifier': `${cluster.metadata.name}-head`,
    'app.kubernetes.io/name': template.metadata?.labels?.['app.kubernetes.io/name'] ?? 'kuberay',
    'app.kubernetes.io/created-by': 'kuberay-operator',
  };
  same("the head Service's selector", spec.selector, selector);
  same("the head Service's labels", metadata.labels, {
    ...headService?.metadata?.labels,
    ...selector,
  });
  same("the head Service's annotations", metadata.annotations ?? {}, {
    ...headService?.metadata?.annotations,
    ...cluster.spec.headServiceAnnotations,
  });
}

function checkStatus(cluster, { status = {}, metadata }) {
  const { headGroupSpec, workerGroupSpecs: groups = [] } = cluster.spec;
  const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);
  const podsOf = (group) => (group.groupName ? replicasOf(group) * (group.numOfHosts ?? 1) : 1);
  const total = (resource) =>
    sum(
      [headGroupSpec, ...groups],
      (group) =>
        podsOf(group) *
        sum(group.template.spec.containers, ({ resources }) =>
          numberOf(resources?.requests?.[resource] ?? resources?.limits?.[resource]),
        ),
    );
  const workers = sum(groups, podsOf);
  same('the state', status.state, 'ready');
  same(
    'desired, available and ready workers',
    ['desired', 'available', 'ready'].map((word) => status[`${word}WorkerReplicas`] ?? 0),
    [workers, workers, workers],
  );
  same(
    'desired CPUs, memory, GPUs and TPUs',
    ['CPU', 'Memory', 'GPU', 'TPU'].map((word) => numberOf(status[`desired${word}`]).toFixed(3)),
    ['cpu', 'memory', 'nvidia.com/gpu', 'google.com/tpu'].map((resource) =>
      total(resource).toFixed(3),
    ),
  );
  same(
    'the conditions that hold',
    status.conditions
      .filter((one) => one.status === 'True')
      .map(({ type, reason }) => `${type} ${reason}`)
      .sort(),
    ['HeadPodReady HeadPodRunningAndReady', 'RayClusterProvisioned AllPodRunningAndReadyFirstTime'],
  );
  same("the head Service's name", status.head.serviceName, headServiceOf(cluster));
  same(
    'the finalizers',
    metadata.finalizers ?? [],
    hasRedis(cluster) ? ['ray.io/gcs-ft-redis-cleanup-finalizer'] : [],
  );
}

/** `written` is the cluster as its author wrote it, with its namespace. Gives the number of Pods. */
export async function checkCluster(world: World, written): Promise<number> {
  const { name, namespace } = written.metadata;
  const stored = await world.read(RayCluster, { name, namespace });
  const { uid } = stored.metadata;
  const cluster = { ...written, metadata: { ...written.metadata, uid } };
  checkStatus(cluster, stored);

  const owned = async (kind) =>
    (await world.client.list(kind, { namespace })).items.filter((child) => ownerOf(child) === uid);
  const pods = await owned(Pod);
  checkPods(cluster, pods);
  const companions = (await Promise.all(COMPANIONS.map(owned))).flat();
  same(
    'the other children',
    companions.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort(),
    companionsOf(cluster),
  );
  checkHeadService(cluster, await world.read(Service, { name: headServiceOf(cluster), namespace }));
  return pods.length;
}
