import { expect } from '@jest/globals';
import { RayCluster } from '@headway-k8s/api';
import { Job, Namespace, Pod, Secret, Service } from '@headway-k8s/core';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, type World } from '../harness/index.js';
import { envOf, group, kindOf, startCluster, template } from './cluster.fixture.js';

const Ingress = kindOf('networking.k8s.io', 'Ingress', 'ingresses');
const gcsFaultToleranceOptions = { redisAddress: 'redis:6379', redisPassword: { value: 'secret' } };

export function features(world: World) {
  test.concurrent('runs a head and workers, reports on them, and takes them along when deleted', async () => {
    const main = { resources: { limits: { cpu: '100m', memory: '64Mi' } } };
    const cluster = await startCluster(world, {
      head: { template: template({ main }) },
      groups: [group('small', 2, { template: template({ main }), maxReplicas: 4 })],
    });
    await cluster.isReady();
    const head = await cluster.hasHead();
    const [worker] = await cluster.hasWorkers(2);
    const { podIP } = head.status;
    await cluster.hasStatus({
      desiredWorkerReplicas: 2,
      readyWorkerReplicas: 2,
      availableWorkerReplicas: 2,
      maxWorkerReplicas: 4,
      desiredCPU: '300m',
      desiredMemory: '192Mi',
      desiredGPU: '0',
      observedGeneration: 1,
      head: { podName: head.metadata.name, podIP, serviceName: 'ray-head-svc', serviceIP: podIP },
      endpoints: {
        client: '10001',
        dashboard: '8265',
        'gcs-server': '6379',
        metrics: '8080',
        serve: '8000',
      },
      stateTransitionTimes: { ready: expect.any(String) },
    });
    await cluster.has('HeadPodReady', 'True', 'HeadPodRunningAndReady');
    const service = await cluster.child(Service, 'ray-head-svc');
    expect(service.spec).toMatchObject({ clusterIP: 'None', publishNotReadyAddresses: true });
    expect(head.metadata.labels).toMatchObject(service.spec.selector);
    expect(worker.spec.containers[0].args[0]).toContain(
      `--address=ray-head-svc.${cluster.namespace}.svc.cluster.local:6379`,
    );
    await cluster.tells('CreatedService', 'CreatedHeadPod', 'CreatedWorkerPod');

    const labels = { namespace: cluster.namespace, name: 'ray' };
    const metric = (name, more) =>
      world.operator('ray').metric(`kuberay_cluster_${name}`, { ...labels, ...more });
    expect(await metric('info', { owner_kind: 'None' })).toBe(1);
    expect(await metric('condition_provisioned', { condition: 'true' })).toBe(1);
    const took =
      Date.parse((await cluster.condition('RayClusterProvisioned')).lastTransitionTime) -
      Date.parse(cluster.created.metadata.creationTimestamp);
    expect(await metric('provisioned_duration_seconds')).toBe(took / 1000);

    // A RayJob copies this status, and must get to see an edit to it.
    await cluster.recovers();
    const edited = await world.client.patch(
      RayCluster,
      cluster.name,
      { status: { maxWorkerReplicas: 6 } },
      { subresource: 'status' },
    );
    await consistently(async () => expect(await cluster.read()).toEqual(edited), 1000);

    await world.client.delete(Service, service.metadata);
    await cluster.child(Service, 'ray-head-svc');
    await world.client.delete(RayCluster, cluster.name);
    await eventually(async () => expect(await cluster.pods()).toEqual([]));
  });

  test.concurrent('makes its Services from the template, and keeps its Ingress in step', async () => {
    const ports = [
      { name: 'dashboard', containerPort: 8266 },
      { name: 'serve', containerPort: 8000 },
    ];
    const annotations = {
      'ray.io/enable-serve-service': 'true',
      'kubernetes.io/ingress.class': 'nginx',
    };
    const cluster = await startCluster(world, {
      metadata: { annotations },
      head: {
        template: template({ main: { ports } }),
        headService: { metadata: { name: 'front' }, spec: { type: 'NodePort' } },
        enableIngress: true,
      },
    });
    await cluster.isReady();
    const { spec } = await cluster.child(Service, 'front');
    await cluster.hasStatus({
      head: { serviceName: 'front', serviceIP: spec.clusterIP },
      endpoints: { dashboard: String(spec.ports[0].nodePort) },
    });
    expect((await cluster.child(Service, 'ray-serve-svc')).spec.ports).toMatchObject([
      { name: 'serve', port: 8000 },
    ]);

    const backend = { service: { name: 'front', port: { number: 8266 } } };
    const ingress = () => cluster.child(Ingress, 'ray-head-ingress');
    expect((await ingress()).metadata.annotations).toEqual({
      'ray.io/enable-serve-service': 'true',
    });
    expect((await ingress()).spec).toEqual({
      ingressClassName: 'nginx',
      rules: [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }],
    });
    await cluster.edit({
      headGroupSpec: { ingressOptions: { host: 'ray.example.test', path: '/ray' } },
    });
    await eventually(async () =>
      expect((await ingress()).spec.rules).toMatchObject([
        { host: 'ray.example.test', http: { paths: [{ path: '/ray' }] } },
      ]),
    );
    await cluster.edit({ headGroupSpec: { enableIngress: false } });
    await eventually(async () =>
      expect((await world.client.list(Ingress, { namespace: cluster.namespace })).items).toEqual(
        [],
      ),
    );
  });

  test.concurrent('makes a token once, and gives it to every container that talks to Ray', async () => {
    const spec = { authOptions: { mode: 'token' }, enableInTreeAutoscaling: true };
    const cluster = await startCluster(world, { spec });
    const { data } = await cluster.child(Secret, 'ray');
    expect(Buffer.from(atob(data.auth_token), 'base64')).toHaveLength(32);
    const head = await cluster.hasHead();
    const [worker] = await cluster.hasWorkers(1);
    const containers = [
      ...head.spec.containers,
      ...worker.spec.initContainers,
      ...worker.spec.containers,
    ];
    const env = {
      RAY_AUTH_MODE: 'token',
      RAY_AUTH_TOKEN: { secretKeyRef: { name: 'ray', key: 'auth_token' } },
    };
    expect(containers.map(envOf)).toMatchObject(Array(4).fill(env));
    await cluster.editGroup({ replicas: 2 });
    await cluster.hasWorkers(2);
    expect((await cluster.child(Secret, 'ray')).data).toEqual(data);

    const other = await startCluster(world, {
      namespace: cluster.namespace,
      name: 'other',
      spec,
      groups: [],
    });
    expect((await other.child(Secret, 'other')).data).not.toEqual(data);
  });

  test.concurrent("waits for the token's Secret that it names", async () => {
    const cluster = await startCluster(world, {
      spec: { authOptions: { mode: 'token', secretName: 'mine' } },
    });
    const { namespace } = cluster;
    await cluster.waitsFor('ContainerConfigError', 'mine');
    expect((await world.client.list(Secret, { namespace })).items).toEqual([]);
    await world.client.create(Secret, {
      metadata: { namespace, name: 'mine' },
      stringData: { auth_token: 't' },
    });
    await cluster.isReady();
  });

  test.concurrent("with Kubernetes' tokens, mounts one and makes no Secret", async () => {
    const cluster = await startCluster(world, {
      spec: { authOptions: { mode: 'token', enableK8sTokenAuth: true } },
    });
    const [{ spec }] = await cluster.hasWorkers(1);
    for (const container of [...spec.initContainers, ...spec.containers]) {
      expect(envOf(container)).toMatchObject({
        RAY_AUTH_MODE: 'token',
        RAY_ENABLE_K8S_TOKEN_AUTH: 'true',
      });
      expect(container.volumeMounts).toContainEqual({
        name: 'ray-token',
        mountPath: '/var/run/secrets/ray.io/serviceaccount',
        readOnly: true,
      });
    }
    expect((await world.client.list(Secret, { namespace: cluster.namespace })).items).toEqual([]);
  });

  const withRedis = async (options = {}) => {
    const cluster = await startCluster(world, {
      groups: [],
      ...options,
      spec: { gcsFaultToleranceOptions },
    });
    const head = await cluster.hasHead();
    expect((await cluster.read()).metadata.finalizers).toEqual([
      'ray.io/gcs-ft-redis-cleanup-finalizer',
    ]);
    return { cluster, head };
  };

  matrixTest.concurrent.each([
    ['succeeds', 0, 'Background', 'CreatedRedisCleanupJob'],
    ['fails', 1, 'Background', 'RedisCleanupFailed'],
    ['succeeds after a foreground deletion', 0, 'Foreground', 'CreatedRedisCleanupJob'],
  ])(
    'is deleted once its head is gone and the Redis cleanup %s',
    async (_how, exitCode, propagation, event) => {
      const { cluster, head } = await withRedis();
      await cluster.script(head, { stopAfter: 'forever' });
      await world.client.delete(RayCluster, cluster.name, { propagation });
      await cluster.waitsFor('PodTerminating', head.metadata.name);
      expect((await world.client.list(Job, { namespace: cluster.namespace })).items).toEqual([]);
      await cluster.script(head, { stopAfter: '0s' });

      await cluster.waitsFor('RedisCleanupRunning', 'ray-redis-cleanup');
      expect((await cluster.child(Job, 'ray-redis-cleanup')).spec).toMatchObject({
        backoffLimit: 0,
        activeDeadlineSeconds: 2100,
      });
      const [pod] = await cluster.hasWorkers(1, { of: 'headgroup', gone: [head] });
      expect(pod.metadata.labels['ray.io/node-type']).toBe('redis-cleanup');
      expect(envOf(pod.spec.containers[0])).toMatchObject({
        RAY_REDIS_ADDRESS: 'redis:6379',
        REDIS_PASSWORD: 'secret',
        RAY_external_storage_namespace: cluster.created.metadata.uid,
      });
      await cluster.script(pod, { runFor: '0s', exitCode });
      await cluster.isGone();
      await cluster.tells(event);
    },
  );

  virtualTest.concurrent(
    'is deleted at the deadline though its head is stuck and its spec invalid',
    async () => {
      const { cluster, head } = await withRedis({
        metadata: { annotations: { 'ray.io/gcs-ft-deletion-timeout': '3' } },
      });
      await world.client.patch(Pod, head.metadata, {
        metadata: { finalizers: ['test.headway.dev/hold'] },
      });
      await cluster.edit({ tlsOptions: {} });
      const { metadata } = await world.client.delete(RayCluster, cluster.name);
      await cluster.isGone();
      expect(Date.now()).toBeGreaterThan(Date.parse(metadata.deletionTimestamp) + 3000);
      await cluster.tells('ForceDeletedStuckCluster');
    },
  );

  test.concurrent('is deleted at once if fault tolerance has been turned off', async () => {
    const { cluster } = await withRedis();
    await cluster.edit({ gcsFaultToleranceOptions: null });
    await world.client.delete(RayCluster, cluster.name);
    await cluster.isGone();
    await cluster.tells('RedisCleanupSkipped');
  });

  test.concurrent('does not keep a namespace that is being deleted waiting for a cleanup Job', async () => {
    const { cluster } = await withRedis();
    await world.client.delete(Namespace, { name: cluster.namespace });
    await cluster.isGone();
  });
}
