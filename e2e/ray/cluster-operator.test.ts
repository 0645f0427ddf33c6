// Each test has an operator of its own, with its own settings, for one namespace.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { RayCluster } from '@headway-k8s/api';
import {
  CustomResourceDefinition,
  isDeleting,
  PersistentVolumeClaim,
  Pod,
  Service,
} from '@headway-k8s/core';
import { eventually, localConcurrentTest, shippedOperator, useWorld } from '../harness/index.js';
import { ENFORCING_OWNER_PERMISSIONS } from '../harness/owner-permissions.js';
import { installPodGroups, PLUGINS, VOLCANO } from '../harness/pod-groups.js';
import {
  clusterCrds,
  envOf,
  group,
  kindOf,
  labelOf,
  namesOf,
  startCluster,
  template,
} from './cluster.fixture.js';
import { startJob } from './job.fixture.js';

const world = useWorld({ crds: await clusterCrds(), ...ENFORCING_OWNER_PERMISSIONS });

async function ownOperator(...flags) {
  const namespace = await world.namespace();
  const operator = await world.install(
    shippedOperator('ray'),
    [`--watch-namespace=${namespace}`, ...flags],
    namespace,
  );
  await operator.start();
  return { namespace, operator };
}

const install = (kind) => installPodGroups(world.client, kind);

const sized = template({
  main: { resources: { requests: { cpu: '250m' }, limits: { memory: '1Gi' } } },
});
const gang = { head: { template: sized }, groups: [group('small', 2, { template: sized })] };
const hasPods = (cluster, count) =>
  eventually(async () => {
    const pods = await cluster.pods();
    expect(pods).toHaveLength(count);
    return pods;
  });

test.concurrent('under Volcano a cluster waits for the CRD, keeps its PodGroup in step, and releases it', async () => {
  const { namespace, operator } = await ownOperator('--batch-scheduler=volcano');
  const labels = {
    'volcano.sh/queue-name': 'research',
    'volcano.sh/network-topology-mode': 'hard',
  };
  const cluster = await startCluster(world, {
    namespace,
    ...gang,
    metadata: { labels, annotations: { team: 'red' } },
  });
  const hasGroup = (spec) =>
    eventually(async () =>
      expect((await cluster.child(VOLCANO, 'ray-ray-pg')).spec).toMatchObject(spec),
    );
  await cluster.has('ReplicaFailure', 'True', 'CRDNotInstalled', 'podgroups.scheduling.volcano.sh');
  expect(await cluster.pods()).toEqual([]);

  await install(VOLCANO);
  await hasGroup({
    minMember: 3,
    minResources: { cpu: '750m', memory: '3Gi' },
    queue: 'research',
    networkTopology: { mode: 'hard' },
  });
  expect((await cluster.child(VOLCANO, 'ray-ray-pg')).metadata.annotations).toEqual({
    team: 'red',
  });
  for (const pod of await hasPods(cluster, 3)) {
    expect(pod.spec.schedulerName).toBe('volcano');
    expect(pod.metadata.labels['volcano.sh/queue-name']).toBe('research');
    expect(pod.metadata.annotations).toMatchObject({
      'scheduling.k8s.io/group-name': 'ray-ray-pg',
      'volcano.sh/task-spec': labelOf(pod, 'group'),
    });
  }
  const conditions = [{ type: 'Unschedulable', status: 'True', message: 'the queue is full' }];
  await world.client.patch(
    VOLCANO,
    { namespace, name: 'ray-ray-pg' },
    { status: { phase: 'Pending', conditions } },
  );
  await cluster.waitsFor('PodGroupPending', 'the queue is full');

  await world.client.delete(CustomResourceDefinition, { name: `podgroups.${VOLCANO.group}` });
  await cluster.waitsFor('CRDNotInstalled');
  await install(VOLCANO);
  await cluster.editGroup({ replicas: 1 });
  await hasGroup({ minMember: 2, minResources: { cpu: '500m' } });

  await cluster.edit({ suspend: true });
  await eventually(async () =>
    expect((await world.client.list(VOLCANO, { namespace })).items).toEqual([]),
  );
  expect(await cluster.pods()).toEqual([]);
  await cluster.edit({ suspend: false });
  await hasGroup({ minMember: 2 });
  await operator.kill();
});

test.concurrent('under scheduler-plugins only a cluster with the gang label needs a PodGroup', async () => {
  const { namespace, operator } = await ownOperator('--batch-scheduler=scheduler-plugins');
  const labels = { 'ray.io/gang-scheduling-enabled': 'true' };
  const cluster = await startCluster(world, { namespace, ...gang, metadata: { labels } });
  const loose = await startCluster(world, { namespace, name: 'loose' });
  await loose.waitsFor('PodNotScheduled', 'scheduler-plugins-scheduler');
  await cluster.waitsFor('CRDNotInstalled', 'podgroups.scheduling.x-k8s.io');
  await install(PLUGINS);
  expect((await cluster.child(PLUGINS, 'ray')).spec).toEqual({
    minMember: 3,
    minResources: { cpu: '750m', memory: '3Gi' },
  });
  const groupsOf = (pods) =>
    pods.map(({ metadata }) => metadata.labels['scheduling.x-k8s.io/pod-group']);
  expect(groupsOf(await hasPods(cluster, 3))).toEqual(['ray', 'ray', 'ray']);
  expect(groupsOf(await loose.pods())).toEqual([undefined, undefined]);
  await operator.kill();
});

test.concurrent("upstream's flags and Configuration file shape the Pods, and turn on the webhook", async () => {
  const file = join(world.cluster.stateDirectory, 'ray-configuration.yaml');
  const configuration = {
    apiVersion: 'config.ray.io/v1alpha1',
    kind: 'Configuration',
    batchScheduler: 'yunikorn',
    headSidecarContainers: [{ name: 'logs', image: 'logs' }],
    defaultContainerEnvs: [{ name: 'SITE', value: 'north' }],
    defaultPodLabels: { site: 'north' },
  };
  writeFileSync(file, JSON.stringify(configuration));
  const { namespace, operator } = await ownOperator(
    `--config=${file}`,
    ...[
      '--enable-webhooks',
      '--enable-deterministic-head-pod-name',
      '--enable-ray-head-cluster-ip-service=true',
    ],
    ...['--cluster-domain=example.test', '--qps=100', '--burst=200', '--reconcile-concurrency=1'],
  );
  const invalid = { namespace, groups: [group('small', 1), group('two words', 1)] };
  await expect(startCluster(world, invalid)).rejects.toThrow('workerGroupSpecs[1].groupName');

  const labels = {
    'yunikorn.apache.org/app-id': 'app',
    'ray.io/gang-scheduling-enabled': 'true',
  };
  const cluster = await startCluster(world, { namespace, metadata: { labels } });
  const { metadata, spec } = await cluster.child(Pod, 'ray-head');
  expect(metadata.labels).toMatchObject({ site: 'north', applicationId: 'app' });
  expect(metadata.annotations['yunikorn.apache.org/task-group-name']).toBe('headgroup');
  expect(spec).toMatchObject({
    schedulerName: 'yunikorn',
    containers: [{ name: 'ray' }, { name: 'logs' }],
  });
  await hasPods(cluster, 2);
  const [worker] = await cluster.workers();
  expect(envOf(worker.spec.containers[0])).toMatchObject({
    SITE: 'north',
    FQ_RAY_IP: `ray-head-svc.${namespace}.svc.example.test`,
  });
  expect((await cluster.child(Service, 'ray-head-svc')).spec.clusterIP).toMatch(/^\d/);
  await operator.kill();
});

test.concurrent('kill -9 while Pods are made, and while they are replaced, leaves exactly the Pods asked for', async () => {
  const { namespace, operator } = await ownOperator();
  const groups = [group('small', 12), group('slices', 2, { numOfHosts: 3 })];
  const cluster = await startCluster(world, {
    namespace,
    groups,
    spec: { upgradeStrategy: { type: 'Recreate' } },
  });
  const somePod = (check) =>
    eventually(async () => expect((await cluster.pods()).some(check)).toBe(true));
  const settles = async (gone) => {
    const pods = [
      await cluster.hasHead(...gone),
      ...(await cluster.hasWorkers(12, { gone })),
      ...(await cluster.hasWorkers(6, { of: 'slices', gone })),
    ];
    const places = pods.map((pod) =>
      ['group', 'worker-group-replica-index', 'replica-host-index']
        .map((key) => labelOf(pod, key))
        .join(),
    );
    expect(new Set(places).size).toBe(19);
    return pods;
  };
  await somePod(({ metadata }) => metadata.name.includes('worker'));
  await operator.restart();
  const old = await settles([]);

  // Held, so that the restart is sure to be half done when the operator dies.
  await cluster.script(old[0], { stopAfter: 'forever' });
  await cluster.edit({ rayVersion: '2.57.0' });
  await somePod(isDeleting);
  await operator.restart();
  await eventually(async () => expect(namesOf(await cluster.pods())).toEqual(namesOf([old[0]])));
  await cluster.script(old[0], { stopAfter: '0s' });
  await settles(old);
  await operator.kill();
});

// A real cluster's provisioner may need a real Node to bind a claim.
localConcurrentTest(
  "with RocksDB a claim holds the head's state, and Retain lets it outlive the cluster",
  async () => {
    const { namespace, operator } = await ownOperator(
      '--feature-gates=GCSFaultToleranceEmbeddedStorage=true',
    );
    const spec = { gcsFaultToleranceOptions: { backend: 'rocksdb', storage: { size: '2Gi' } } };
    const cluster = await startCluster(world, { namespace, spec });
    const claim = () => cluster.child(PersistentVolumeClaim, 'ray-gcs-pvc');
    const isOwnedBy = (owner) =>
      eventually(async () =>
        expect((await claim()).metadata.ownerReferences?.[0].uid).toBe(owner?.created.metadata.uid),
      );
    const head = await cluster.hasHead();
    expect(envOf(head.spec.containers[0])).toMatchObject({
      RAY_gcs_storage: 'rocksdb',
      RAY_gcs_storage_path: '/data/gcs',
    });
    expect(head.spec.volumes).toContainEqual({
      name: 'gcs-storage',
      persistentVolumeClaim: { claimName: 'ray-gcs-pvc' },
    });
    expect((await cluster.read()).metadata.finalizers).toBeUndefined();
    const first = await claim();
    expect(first.spec).toMatchObject({
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '2Gi' } },
    });
    await isOwnedBy(cluster);

    await cluster.edit({
      gcsFaultToleranceOptions: { storage: { size: '3Gi', deletionPolicy: 'Retain' } },
    });
    await cluster.waitsFor('StorageDiffers', 'in size');
    await isOwnedBy(undefined);
    await world.client.delete(RayCluster, cluster.name);
    const next = await startCluster(world, { namespace, spec });
    await next.isReady();
    await isOwnedBy(next);
    expect((await claim()).metadata.uid).toBe(first.metadata.uid);
    await operator.kill();
  },
);

test.concurrent('NetworkPolicies follow the spec, group by group', async () => {
  const { namespace, operator } = await ownOperator('--feature-gates=RayClusterNetworkPolicy=true');
  const NetworkPolicy = kindOf('networking.k8s.io', 'NetworkPolicy', 'networkpolicies');
  const dns = { to: [{ namespaceSelector: { matchLabels: {} } }], ports: [{ port: 53 }] };
  const networkPolicy = { worker: { egressRules: [dns] }, workerGroups: [{ groupName: 'shut' }] };
  const cluster = await startCluster(world, {
    namespace,
    groups: [group('small', 1), group('shut', 0)],
    spec: { networkPolicy },
  });
  const has = (specs) =>
    eventually(async () => {
      const { items } = await world.client.list(NetworkPolicy, { namespace });
      expect(Object.fromEntries(items.map(({ metadata, spec }) => [metadata.name, spec]))).toEqual(
        specs,
      );
    });
  const fellows = [{ podSelector: { matchLabels: { 'ray.io/cluster': 'ray' } } }];
  const policy = (type, group, egress) => ({
    podSelector: {
      matchLabels: {
        'ray.io/cluster': 'ray',
        'ray.io/node-type': type,
        ...(group && { 'ray.io/group': group }),
      },
    },
    policyTypes: egress ? ['Ingress', 'Egress'] : ['Ingress'],
    ingress: [{ from: fellows }],
    egress: egress && [{ to: fellows }, ...egress],
  });
  await cluster.isReady();
  await has({
    'ray-head': policy('head', undefined, []),
    'ray-workers-small': policy('worker', 'small', [
      { to: [{ namespaceSelector: {} }], ports: [{ port: 53, protocol: 'TCP' }] },
    ]),
    'ray-workers-shut': policy('worker', 'shut', []),
  });
  await cluster.edit({
    workerGroupSpecs: [group('small', 1)],
    networkPolicy: { mode: 'DenyAllIngress', worker: null, workerGroups: null },
  });
  await has({ 'ray-head': policy('head'), 'ray-workers-small': policy('worker', 'small') });
  await cluster.edit({ networkPolicy: null });
  await has({});
  expect(operator.log()).not.toContain('did not store');
  await operator.kill();
});

// Not concurrent, as the first test removes the CRD.
test("under Volcano a RayJob's PodGroup holds only what the job does", async () => {
  const { namespace, operator } = await ownOperator('--batch-scheduler=volcano');
  if (!(await world.client.get(CustomResourceDefinition, { name: `podgroups.${VOLCANO.group}` })))
    await install(VOLCANO);
  const spec = {
    rayClusterSpec: { headGroupSpec: gang.head, workerGroupSpecs: gang.groups },
    shutdownAfterJobFinishes: true,
    ttlSecondsAfterFinished: 3600,
  };
  const job = await startJob(world, spec, { namespace });
  const name = { namespace, name: 'ray-train-pg' };
  const holds = (members, cpu) =>
    eventually(async () => {
      const { minMember, minResources } = (await world.read(VOLCANO, name)).spec;
      expect([minMember, minResources?.cpu]).toEqual([members, cpu]);
    });

  await holds(3, '1250m');
  const conditions = [{ type: 'Unschedulable', status: 'True', message: 'the queue is full' }];
  await world.client.patch(VOLCANO, name, { status: { phase: 'Pending', conditions } });
  await job.waitsFor('PodGroupPending', 'the queue is full');
  for (const { metadata } of await hasPods({ pods: () => job.pods({}) }, 3))
    expect(metadata.annotations['scheduling.k8s.io/group-name']).toBe(name.name);

  await job.edit({ suspend: true });
  await holds(0, undefined);
  await job.edit({ suspend: false });
  await holds(3, '1250m');
  await eventually(async () => expect(await job.clusters()).toHaveLength(1));
  await job.edit({ activeDeadlineSeconds: 1 });
  await holds(3, '750m');
  await job.edit({ ttlSecondsAfterFinished: 0 });
  await holds(0, undefined);
  await operator.kill();
});
