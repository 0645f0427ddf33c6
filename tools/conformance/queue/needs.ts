// What a vendor's manifest expects of a cluster, and does not make itself.
import { hasCode } from '@headway-k8s/core/internal';
import type { World } from '../../../e2e/harness/world.js';
import { inNamespace, K, kindOf, QUEUE_API } from './objects.js';

const DRA_API = 'resource.k8s.io/v1';
const CHANNELS = 'compute-domain-default-channel.nvidia.com';
const EXCLUSIVE = 'alpha.jobset.sigs.k8s.io/exclusive-topology';

export const LEVELS = ['block', 'subblock', 'host'].map(
  (level) => `cloud.google.com/gce-topology-${level}`,
);

export const object = (apiVersion: string, kind: string, name: string, more = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...more,
});

/** Every value that this key has, at any depth. */
export function valuesOf(wanted: string, document) {
  const found = [];
  JSON.stringify(document, (key, value) => (key === wanted && value && found.push(value), value));
  return found;
}

/** Another manifest may have made one already. */
export async function ensure({ client }: World, namespace: string, documents) {
  for (const document of documents) {
    const kind = kindOf(document);
    await client
      .create(kind, kind.namespaced ? inNamespace(document, namespace) : document)
      .catch((error) => {
        if (!hasCode(error, 409)) throw error;
      });
  }
}

export const classesOf = (job) => [
  ...valuesOf('priorityClassName', job).map((name) =>
    object('scheduling.k8s.io/v1', 'PriorityClass', name, { value: 1 }),
  ),
  ...valuesOf('runtimeClassName', job).map((name) =>
    object('node.k8s.io/v1', 'RuntimeClass', name, { handler: 'any' }),
  ),
  ...valuesOf(`${K}priority-class`, job).map((name) =>
    object(QUEUE_API, 'WorkloadPriorityClass', name, { value: 1 }),
  ),
];

function dataOf(kind: string, keyRefs, names: string[]) {
  return [...new Set([...names, ...keyRefs.map(({ name }) => name)])].map((name) => {
    const keys = keyRefs.filter((one) => one.name === name).map(({ key }) => [key, 'eA==']);
    return object('v1', kind, name, { data: Object.fromEntries(keys) });
  });
}

function volumeOf(namespace: string, name: string) {
  const common = { accessModes: ['ReadWriteMany'], storageClassName: '' };
  const size = { storage: '1Gi' };
  const volumeName = `${namespace}-${name}`;
  return [
    object('v1', 'PersistentVolume', volumeName, {
      spec: { ...common, capacity: size, hostPath: { path: '/none' } },
    }),
    object('v1', 'PersistentVolumeClaim', name, {
      spec: { ...common, volumeName, resources: { requests: size } },
    }),
  ];
}

/** As NVIDIA's driver would make them for a ComputeDomain. */
function channelsOf(namespace: string, name: string) {
  const devices = Array.from({ length: 64 }, (_, index) => ({ name: `channel-${index}` }));
  const pool = { name: namespace, generation: 1, resourceSliceCount: 1 };
  const requests = [{ name: 'channel', exactly: { deviceClassName: CHANNELS } }];
  return [
    object(DRA_API, 'DeviceClass', CHANNELS, { spec: {} }),
    object(DRA_API, 'ResourceSlice', namespace, {
      spec: { driver: 'example.com', allNodes: true, pool, devices },
    }),
    object(DRA_API, 'ResourceClaimTemplate', name, { spec: { spec: { devices: { requests } } } }),
  ];
}

export function referencesOf(namespace: string, podSets) {
  const all = (key: string) => valuesOf(key, podSets);
  const named = (...keys: string[]) => keys.flatMap(all).flatMap(({ name }) => name ?? []);
  return [
    ...all('serviceAccountName').map((name) => object('v1', 'ServiceAccount', name)),
    ...dataOf(
      'ConfigMap',
      [
        ...all('configMapKeyRef'),
        ...all('configMap').flatMap(({ name, items = [] }) =>
          items.map(({ key }) => ({ name, key })),
        ),
      ],
      named('configMap', 'configMapRef'),
    ),
    ...dataOf('Secret', all('secretKeyRef'), [...named('secretRef'), ...all('secretName')]),
    ...all('claimName').flatMap((name) => volumeOf(namespace, name)),
    ...all('resourceClaimTemplateName').flatMap((name) => channelsOf(namespace, name)),
  ];
}

export const resourcesOf = ({ spec }) =>
  Object.assign(
    {},
    ...valuesOf('resources', [spec.initContainers, spec.containers]).flatMap(
      ({ requests, limits }) => [requests, limits],
    ),
  );

function labelsFor({ spec }) {
  const [{ matchExpressions = [] } = {}] = valuesOf('nodeSelectorTerms', spec.affinity).flat();
  const wanted = matchExpressions.filter(({ operator }) => ['In', 'Exists'].includes(operator));
  return {
    ...Object.fromEntries(wanted.map(({ key, values = ['any'] }) => [key, values[0]])),
    ...spec.nodeSelector,
  };
}

/** A Node for each Pod, with just its accelerators. Those of one exclusive Job share a domain. */
export function nodesFor(namespace: string, job, podSets) {
  return podSets.flatMap(({ name: podSet, count, template }, position) => {
    const replicated = job.spec.replicatedJobs?.find(({ name }) => name === podSet);
    const perJob = replicated?.template.spec.parallelism ?? 1;
    const [exclusive] = valuesOf(EXCLUSIVE, [replicated, job.metadata]).filter(
      (key) => key !== 'kubernetes.io/hostname',
    );
    const devices = Object.entries(resourcesOf(template)).filter(
      ([name, amount]) => amount && /\/|^hugepages/.test(name),
    );
    return Array.from({ length: count }, (_, index) => ({
      name: `${namespace}-${position}-${index}`,
      labels: {
        sample: namespace,
        'topology.kubernetes.io/zone': 'one',
        ...Object.fromEntries(LEVELS.map((level) => [level, namespace])),
        ...(exclusive && { [exclusive]: `${namespace}-${position}-${Math.floor(index / perJob)}` }),
        ...labelsFor(template),
      },
      // A Pod that requests nothing has no flavor, and so is given no toleration.
      taints:
        Object.keys(resourcesOf(template)).length > 0
          ? [{ key: 'sample', effect: 'NoSchedule' }]
          : [],
      capacity: {
        cpu: '1000',
        memory: '10Ti',
        ...Object.fromEntries(devices.map(([name, amount]) => [name, String(amount)])),
      },
    }));
  });
}
