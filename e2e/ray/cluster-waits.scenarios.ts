import { expect } from '@jest/globals';
import { RayCluster } from '@headway-k8s/api';
import { Pod, Service, ServiceAccount } from '@headway-k8s/core';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, imposeQuota, type World } from '../harness/index.js';
import { group, namesOf, startCluster, template } from './cluster.fixture.js';

export function waits(world: World) {
  test.concurrent('replaces Pods whose init container fails ever more slowly, and says so', async () => {
    // No Node takes these Pods, so the test reports on them as a kubelet would.
    const pod = {
      restartPolicy: 'Never',
      schedulerName: 'nobody',
      initContainers: [{ name: 'fetch', image: 'fetch' }],
    };
    const cluster = await startCluster(world, {
      groups: [group('small', 1, { template: template({ pod }) })],
    });
    const failed = [];
    const failNext = async () => {
      const { metadata } = await eventually(async () => {
        const next = (await cluster.workers()).find(
          ({ metadata }) => !failed.includes(metadata.name),
        );
        expect(next).toBeDefined();
        return next;
      });
      // Tries are told apart by their Pods' creation, which is in whole seconds.
      await eventually(() =>
        expect(Date.now()).toBeGreaterThan(Date.parse(metadata.creationTimestamp) + 1000),
      );
      const state = { terminated: { exitCode: 3, reason: 'Error' } };
      const initContainerStatuses = [
        { name: 'fetch', image: 'fetch', imageID: '', ready: false, restartCount: 0, state },
      ];
      const at = Date.now();
      await world.client.patch(
        Pod,
        metadata,
        { status: { phase: 'Failed', initContainerStatuses } },
        { subresource: 'status' },
      );
      failed.push(metadata.name);
      return at;
    };
    await failNext();
    const secondAt = await failNext();
    await cluster.has(
      'ReplicaFailure',
      'True',
      'PodsKeepFailing',
      'init container fetch end with exit code 3',
    );
    expect(await failNext()).toBeGreaterThan(secondAt + 5000);
    await cluster.waitsFor(
      'PodsKeepFailing',
      '3 failed starts in a row, so the next comes after 10 s',
    );
    await cluster.tells('PodsKeepFailing');

    await cluster.editGroup({ template: template() });
    await cluster.isReady();
    await cluster.recovers();
    await eventually(async () =>
      // The failed Pod stays on record as evidence.
      expect(Object.keys((await cluster.read()).metadata.annotations)).toEqual([
        'stall.headway.dev/record',
      ]),
    );
  });

  matrixTest.concurrent.each([
    [
      'PodUnschedulable',
      'Insufficient cpu',
      { main: { resources: { requests: { cpu: '5000' } } } },
    ],
    ['ImagePullFailed', 'ImagePullBackOff', { script: { stuck: 'ImagePullBackOff' } }],
    ['CrashLoop', 'exit code 7', { script: { runFor: '100ms', exitCode: 7 } }],
  ])('names the worker and the cause: %s', async (reason, words, shape) => {
    const cluster = await startCluster(world, {
      groups: [group('small', 1, { template: template(shape) })],
    });
    await cluster.waitsFor(reason, words);
    const [name] = namesOf(await cluster.workers());
    await cluster.waitsFor(reason, name);
    await cluster.tells(reason);
    // A crashing container is ready for moments, which may be enough to provision the cluster.
    if (reason !== 'CrashLoop')
      await cluster.has('RayClusterProvisioned', 'False', 'RayClusterPodsProvisioning', name);
  });

  matrixTest.concurrent.each([
    ['ImagePullFailed', 'ImagePullBackOff', { stuck: 'ImagePullBackOff' }],
    ['PodNotReady', 'ContainersNotReady', { readyAfter: 'forever' }],
  ])('says why its head is not ready: %s', async (wait, reason, script) => {
    const cluster = await startCluster(world, { head: { template: template({ script }) } });
    await cluster.has('HeadPodReady', 'False', reason);
    await cluster.waitsFor(wait, 'ray-head-');
    expect((await cluster.read()).status.state).toBeUndefined();
    await cluster.script((await cluster.heads())[0], { stuck: null, readyAfter: null });
    await cluster.isReady();
    await cluster.recovers();
  });

  test.concurrent("carries a quota's refusal in ReplicaFailure until it is lifted", async () => {
    let lift;
    const cluster = await startCluster(world, {
      before: async (namespace) =>
        (lift = await imposeQuota(world.client, namespace, { pods: '0' })),
    });
    await cluster.has(
      'ReplicaFailure',
      'True',
      'FailedCreateHeadPod',
      '"ray-head-" is forbidden: exceeded quota',
    );
    await cluster.waitsFor('FailedToCreateHeadPod', 'exceeded quota');
    await lift();
    await cluster.isReady();
    await cluster.recovers();
  });

  virtualTest.concurrent(
    'says what blocks a head that is stuck terminating, and makes no second one',
    async () => {
      const cluster = await startCluster(world);
      await cluster.isReady();
      const head = await cluster.hasHead();
      await world.client.patch(Pod, head.metadata, {
        metadata: { finalizers: ['test.headway.dev/hold'] },
      });
      await world.client.delete(Pod, head.metadata);
      await cluster.waitsFor('PodStuckTerminating', 'test.headway.dev/hold');
      expect(namesOf(await cluster.heads())).toEqual(namesOf([head]));
      await cluster.has('HeadPodReady', 'False');
      expect((await cluster.read()).status.state).toBe('ready');
      await world.client.patch(Pod, head.metadata, { metadata: { finalizers: null } });
      await cluster.hasHead(head);
      await cluster.recovers();
    },
  );

  virtualTest.concurrent(
    'replaces a head whose Ray has ended beside a live sidecar, unless told not to',
    async () => {
      const containers = ['ray', 'logs'].map((name) => ({ name, image: name }));
      const cluster = await startCluster(world, {
        head: { template: template({ pod: { restartPolicy: 'Never', containers } }) },
      });
      await cluster.isReady();
      const first = await cluster.hasHead();
      await cluster.script(first, { container: 'ray', runFor: '0s', exitCode: 1 });
      const second = await cluster.hasHead(first);
      await cluster.tells('DeletedHeadPod');

      const annotations = { 'ray.io/disable-provisioned-head-restart': 'true' };
      const { metadata } = await world.client.patch(RayCluster, cluster.name, {
        metadata: { annotations },
      });
      await cluster.edit({ rayVersion: '2.56.1' });
      await cluster.hasStatus({ observedGeneration: metadata.generation + 1 });
      await world.client.delete(Pod, second.metadata);
      await cluster.waitsFor('HeadPodLost');
      await cluster.has('HeadPodReady', 'False', 'HeadPodNotFound');
      expect(await cluster.heads()).toEqual([]);
    },
  );

  matrixTest.concurrent.each([
    [
      'InvalidRayClusterSpec',
      'spec.authOptions.mode: is required',
      { spec: { authOptions: { secretName: 'mine' } } },
    ],
    [
      'InvalidRayClusterSpec',
      'spec.tlsOptions: is not supported',
      { spec: { tlsOptions: { enabled: true } } },
    ],
    [
      'InvalidRayClusterSpec',
      'spec.headGroupSpec.template.spec.containers',
      { head: { template: { spec: { containers: [] } } } },
    ],
    ['InvalidRayClusterMetadata', 'metadata.name', { name: 'has.a.dot' }],
  ])('says in its status that it is invalid: %s, %s', async (reason, words, options) => {
    const cluster = await startCluster(world, options);
    await cluster.has('ReplicaFailure', 'True', reason, words);
    await cluster.waitsFor(reason, words);
    await cluster.tells(reason);
    expect(await cluster.pods()).toEqual([]);
  });

  virtualTest.concurrent(
    'keeps its Pods through a bad edit, and can be suspended during one',
    async () => {
      const cluster = await startCluster(world);
      const workers = await cluster.hasWorkers(1);
      await cluster.editGroup({ minReplicas: 1, maxReplicas: 0 });
      await cluster.has('ReplicaFailure', 'True', 'InvalidRayClusterSpec', 'minReplicas');
      expect(namesOf(await cluster.hasWorkers(1))).toEqual(namesOf(workers));
      await cluster.edit({ suspend: true });
      await cluster.hasStatus({ state: 'suspended' });
      await cluster.editGroup({ maxReplicas: 1 });
      await cluster.recovers();
    },
  );

  test.concurrent.each([
    ['AutoscalerServiceAccountNotFound', true],
    ['ServiceAccountNotFound', false],
  ])('waits for the ServiceAccount that it names: %s', async (reason, enableInTreeAutoscaling) => {
    const head = { template: template({ pod: { serviceAccountName: 'mine' } }) };
    const cluster = await startCluster(world, { head, spec: { enableInTreeAutoscaling } });
    await cluster.has('ReplicaFailure', 'True', reason, 'ServiceAccount mine');
    await cluster.waitsFor(reason);
    expect(await cluster.pods()).toEqual([]);
    await world.client.create(ServiceAccount, {
      metadata: { name: 'mine', namespace: cluster.namespace },
    });
    await cluster.isReady();
    await cluster.recovers();
  });

  test.concurrent("waits for another's Service to give up the head's name", async () => {
    const cluster = await startCluster(world, {
      before: (namespace) =>
        world.client.create(Service, {
          metadata: { namespace, name: 'ray-head-svc' },
          spec: { ports: [{ port: 80 }] },
        }),
    });
    await cluster.has('ReplicaFailure', 'True', 'NameTaken', 'Service ray-head-svc');
    await world.client.delete(Service, { namespace: cluster.namespace, name: 'ray-head-svc' });
    await cluster.isReady();
  });

  test.concurrent('is left alone when MultiKueue manages it', async () => {
    const spec = {
      managedBy: 'kueue.x-k8s.io/multikueue',
      gcsFaultToleranceOptions: { redisAddress: 'redis:6379' },
    };
    const cluster = await startCluster(world, { spec });
    const { namespace } = cluster;
    await (await startCluster(world, { namespace, name: 'later' })).isReady();
    await consistently(async () => expect(await cluster.read()).toEqual(cluster.created), 1500);
    await expect(cluster.edit({ managedBy: 'ray.io/kuberay-operator' })).rejects.toThrow(
      'immutable',
    );
    await expect(
      startCluster(world, { namespace, name: 'odd', spec: { managedBy: 'me' } }),
    ).rejects.toThrow('must be either');
  });
}
