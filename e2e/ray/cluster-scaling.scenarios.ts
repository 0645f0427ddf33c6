import { expect } from '@jest/globals';
import { isDeleting, Pod, Service, ServiceAccount } from '@headway-k8s/core';
import { connect } from '@headway-k8s/core/runtime';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, imposeQuota, type World } from '../harness/index.js';
import { envOf, group, labelOf, namesOf, startCluster, template } from './cluster.fixture.js';

const HOLD = 'test.headway.dev/hold';
const indexesOf = (pods) => pods.map((pod) => labelOf(pod, 'worker-group-replica-index')).sort();
const replicaNamesOf = (pods) =>
  new Set(pods.map((pod) => labelOf(pod, 'worker-group-replica-name')));

export function scaling(world: World) {
  test.concurrent('grows and shrinks within its bounds, and reuses the lowest index', async () => {
    const cluster = await startCluster(world, {
      groups: [group('small', 0, { minReplicas: 2, maxReplicas: 3 })],
    });
    const first = await cluster.hasWorkers(2);
    await cluster.editGroup({ replicas: 9 });
    expect(indexesOf(await cluster.hasWorkers(3))).toEqual(['0', '1', '2']);
    await cluster.hasStatus({ desiredWorkerReplicas: 3, readyWorkerReplicas: 3 });
    await cluster.editGroup({ replicas: 2 });
    expect(namesOf(await cluster.hasWorkers(2))).toEqual(namesOf(first));
    await world.client.delete(Pod, first[0].metadata);
    expect(indexesOf(await cluster.hasWorkers(2, { gone: [first[0]] }))).toEqual(['0', '1']);
  });

  test.concurrent("deletes only the group's own Pods among workersToDelete", async () => {
    const cluster = await startCluster(world, { groups: [group('small', 2), group('other', 1)] });
    const [doomed, spared] = await cluster.hasWorkers(2);
    const stranger = await world.client.create(Pod, {
      metadata: { name: 'stranger', namespace: cluster.namespace },
      spec: template().spec,
    });
    const others = [
      stranger,
      await cluster.hasHead(),
      ...(await cluster.hasWorkers(1, { of: 'other' })),
    ];
    await cluster.editGroup({
      replicas: 1,
      scaleStrategy: { workersToDelete: namesOf([doomed, ...others]) },
    });
    expect(namesOf(await cluster.hasWorkers(1))).toEqual(namesOf([spared]));
    for (const { metadata } of others)
      expect(isDeleting(await world.read(Pod, metadata))).toBe(false);
  });

  virtualTest.concurrent(
    'with Pods held by a finalizer, going from 2 to 1 deletes exactly one',
    async () => {
      const held = template({ metadata: { finalizers: [HOLD] } });
      const cluster = await startCluster(world, {
        groups: [group('small', 2, { template: held })],
      });
      await cluster.hasWorkers(2);
      await cluster.editGroup({ replicas: 1 });
      await cluster.waitsFor('PodStuckTerminating', HOLD);
      await consistently(
        async () => expect((await cluster.workers()).map(isDeleting).sort()).toEqual([false, true]),
        1000,
      );
    },
  );

  virtualTest.concurrent(
    'replaces a worker that is stuck terminating, and goes on scaling',
    async () => {
      const cluster = await startCluster(world);
      const [stuck] = await cluster.hasWorkers(1);
      await world.client.patch(Pod, stuck.metadata, { metadata: { finalizers: [HOLD] } });
      await cluster.editGroup({ scaleStrategy: { workersToDelete: namesOf([stuck]) } });
      const states = async () => (await cluster.workers()).map(isDeleting).sort();
      await eventually(async () => expect(await states()).toEqual([false, true]));
      await cluster.editGroup({ replicas: 2 });
      await cluster.hasStatus({ readyWorkerReplicas: 2 });
      expect(await states()).toEqual([false, false, true]);
    },
  );

  virtualTest.concurrent('deletes the Pods of a group that is renamed or suspended', async () => {
    const cluster = await startCluster(world);
    await cluster.hasWorkers(1);
    await cluster.editGroup({ groupName: 'renamed' });
    await cluster.hasWorkers(1, { of: 'renamed' });
    await cluster.hasWorkers(0);
    await cluster.editGroup({ suspend: true });
    await cluster.hasWorkers(0, { of: 'renamed' });
    await cluster.hasStatus(
      expect.not.objectContaining({ desiredWorkerReplicas: expect.anything() }),
    );
  });

  test.concurrent('removes a second head, and keeps the one that workers joined', async () => {
    const cluster = await startCluster(world);
    const head = await cluster.hasHead();
    const { name, namespace, labels, ownerReferences } = head.metadata;
    await cluster.hasStatus({ head: { podName: name } });
    const second = await world.client.create(Pod, {
      metadata: { name: 'a-second-head', namespace, labels, ownerReferences },
      spec: template().spec,
    });
    expect((await cluster.hasHead(second)).metadata.uid).toBe(head.metadata.uid);
  });

  test.concurrent("follows the autoscaler's patches, made with its own ServiceAccount", async () => {
    const cluster = await startCluster(world, {
      spec: { enableInTreeAutoscaling: true, autoscalerOptions: { version: 'v2' } },
      groups: [group('small', 0, { maxReplicas: 5 })],
    });
    const { namespace } = cluster;
    const { spec } = await cluster.hasHead();
    expect([spec.serviceAccountName, spec.restartPolicy]).toEqual(['ray', 'Never']);
    expect(spec.containers.map(({ name }) => name)).toEqual(['ray', 'autoscaler']);
    expect(envOf(spec.containers[0]).RAY_enable_autoscaler_v2).toBe('true');
    await cluster.child(ServiceAccount, 'ray');

    const autoscaler = await connect({
      kubeconfig: await world.cluster.kubeconfigFor({ namespace, name: 'ray' }),
    });
    const scale = async (fields) => {
      const operations = Object.entries(fields).map(([field, value]) => ({
        op: 'replace',
        path: `/spec/workerGroupSpecs/0/${field}`,
        value,
      }));
      const reply = await autoscaler.send({
        method: 'PATCH',
        path: `/apis/ray.io/v1/namespaces/${namespace}/rayclusters/ray`,
        headers: { 'Content-Type': 'application/json-patch+json' },
        body: JSON.stringify(operations),
        signal: AbortSignal.timeout(20_000),
      });
      let text = '';
      for await (const chunk of reply.body) text += chunk;
      expect([reply.status, text]).toEqual([200, expect.any(String)]);
    };
    await scale({ replicas: 3 });
    const [idle] = await cluster.hasWorkers(3);
    expect((await autoscaler.list(Pod, { namespace })).items).toHaveLength(4);
    await expect(autoscaler.delete(Pod, idle.metadata)).rejects.toThrow('forbidden');

    // Of the two that are too many, only the named one is known to be idle.
    const scaleStrategy = { workersToDelete: namesOf([idle]) };
    await scale({ replicas: 1, scaleStrategy });
    await cluster.hasWorkers(2, { gone: [idle] });
    await consistently(async () => expect(await cluster.workers()).toHaveLength(2), 1000);
    expect((await cluster.read()).spec.workerGroupSpecs[0]).toMatchObject({
      replicas: 1,
      scaleStrategy,
    });
    autoscaler.close();
  });

  test.concurrent('makes and replaces a multi-host replica whole', async () => {
    const cluster = await startCluster(world, { groups: [group('small', 2, { numOfHosts: 2 })] });
    const placesOf = (pods) =>
      pods
        .map(
          (pod) =>
            `${labelOf(pod, 'worker-group-replica-index')}/${labelOf(pod, 'replica-host-index')}`,
        )
        .sort();
    const all = await cluster.hasWorkers(4);
    expect(placesOf(all)).toEqual(['0/0', '0/1', '1/0', '1/1']);
    expect([...replicaNamesOf(all)]).toEqual(Array(2).fill(expect.stringMatching(/^small-\w{5}$/)));
    expect((await cluster.child(Service, 'ray-headless')).spec).toMatchObject({
      clusterIP: 'None',
      publishNotReadyAddresses: true,
      selector: { 'ray.io/cluster': 'ray', 'ray.io/node-type': 'worker' },
    });
    await cluster.isReady();

    const [first, second] = ['0', '1'].map((index) =>
      all.filter((pod) => indexesOf([pod])[0] === index),
    );
    await world.client.delete(Pod, first[1].metadata, { gracePeriodSeconds: 0 });
    const next = await cluster.hasWorkers(4, { gone: first });
    expect(placesOf(next)).toEqual(placesOf(all));
    expect(namesOf(next)).toEqual(expect.arrayContaining(namesOf(second)));
    expect(replicaNamesOf([...all, ...next]).size).toBe(3);

    await cluster.editGroup({
      replicas: 1,
      scaleStrategy: { workersToDelete: namesOf([second[0]]) },
    });
    await cluster.hasWorkers(2, { gone: second });
  });

  test.concurrent('finishes a multi-host replica that a quota cut short, without starting over', async () => {
    let lift;
    const cluster = await startCluster(world, {
      groups: [group('small', 1, { numOfHosts: 3 })],
      before: async (namespace) =>
        (lift = await imposeQuota(world.client, namespace, { pods: '3' })),
    });
    await cluster.has('ReplicaFailure', 'True', 'FailedCreateWorkerPod', 'exceeded quota');
    const begun = await cluster.hasWorkers(2);
    await lift();
    expect(namesOf(await cluster.hasWorkers(3))).toEqual(expect.arrayContaining(namesOf(begun)));
  });

  virtualTest.concurrent(
    'finishes a suspension once begun, and resumes when suspend is removed',
    async () => {
      const cluster = await startCluster(world);
      await cluster.isReady();
      const [worker] = await cluster.hasWorkers(1);
      const head = await cluster.hasHead();
      await cluster.script(worker, { stopAfter: 'forever' });
      await cluster.edit({ suspend: true });
      await cluster.has('RayClusterSuspending', 'True', 'RayClusterSuspending');
      await cluster.edit({ suspend: false });
      await cluster.waitsFor('PodTerminating', worker.metadata.name);
      await eventually(async () =>
        expect(namesOf(await cluster.pods())).toEqual(namesOf([worker])),
      );
      await cluster.script(worker, { stopAfter: '0s' });
      await cluster.hasHead(head);

      await cluster.edit({ suspend: true });
      await cluster.has('RayClusterSuspended', 'True', 'RayClusterSuspended');
      await cluster.has('RayClusterSuspending', 'False');
      await cluster.has('RayClusterProvisioned', 'False', 'RayClusterPodsProvisioning');
      await cluster.hasStatus({ state: 'suspended', head: { serviceName: 'ray-head-svc' } });
      expect(await cluster.pods()).toEqual([]);
      await cluster.edit({ suspend: null });
      await cluster.isReady();
      await cluster.has('RayClusterSuspended', 'False');
    },
  );

  matrixTest.concurrent.each([
    ['Recreate', 'replaces every Pod', 0],
    ['None', 'leaves the Pods', 3],
  ])(
    'with upgradeStrategy %s, a new image %s, and scaling never does',
    async (type, _what, kept) => {
      const cluster = await startCluster(world, { spec: { upgradeStrategy: { type } } });
      const first = [await cluster.hasHead(), ...(await cluster.hasWorkers(1))];
      await cluster.editGroup({ replicas: 2 });
      const old = [...(await cluster.hasWorkers(2)), await cluster.hasHead()];
      expect(namesOf(old)).toEqual(expect.arrayContaining(namesOf(first)));

      await cluster.editGroup({ replicas: 3, template: template({ main: { image: 'newer' } }) });
      const pods = [...(await cluster.hasWorkers(3)), await cluster.hasHead()];
      expect(namesOf(pods).filter((name) => namesOf(old).includes(name))).toHaveLength(kept);
    },
  );

  test.concurrent("adopts a head with KubeRay's hash instead of restarting it", async () => {
    const cluster = await startCluster(world, { spec: { upgradeStrategy: { type: 'Recreate' } } });
    const { metadata } = await cluster.hasHead();
    const annotations = {
      'ray.io/upgrade-strategy-recreate-hash': 'THEIRS',
      'ray.io/kuberay-version': 'v1.7.0',
    };
    await world.client.patch(Pod, metadata, { metadata: { annotations } });
    await eventually(async () =>
      expect((await world.read(Pod, metadata)).metadata.annotations).toEqual(metadata.annotations),
    );
    expect((await cluster.hasHead()).metadata.uid).toBe(metadata.uid);
  });
}
