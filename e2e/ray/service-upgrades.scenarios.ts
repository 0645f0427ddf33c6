import { expect } from '@jest/globals';
import { RayCluster, RayService } from '@headway-k8s/api';
import { Service } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { startService, TOO_LARGE } from './service.fixture.js';

export function upgrades(world) {
  const staysOn = (service, cluster, ms = 5000) =>
    consistently(async () => {
      expect(await service.selected()).toBe(cluster);
      expect(await service.status()).toMatchObject({
        serviceStatus: 'Running',
        activeServiceStatus: { rayClusterName: cluster },
      });
    }, ms);

  test.concurrent('a broken version leaves the old one serving and says why, and a good one takes over', async () => {
    const service = await startService(world, { rayClusterDeletionDelaySeconds: 1 });
    const old = await service.serves();
    const { clusterIP } = (await service.get(Service, 'chat-serve-svc')).spec;

    await service.release(2, { status: 'DEPLOY_FAILED' });
    const broken = await service.pending();
    const { message } = await service.waitsFor(
      'UpgradePending',
      `application model is DEPLOY_FAILED on RayCluster ${broken}`,
    );
    expect(message).not.toContain('ModuleNotFoundError');
    await service.has('UpgradeInProgress', 'True', 'BothActivePendingClustersExist');
    await service.hasStatus({
      pendingServiceStatus: {
        applicationStatuses: { model: { message: expect.stringContaining('ModuleNotFoundError') } },
      },
    });
    await staysOn(service, old, 500);

    await service.release(3);
    const next = await service.serves(old);
    await service.runs(next, 'v3');
    await service.runs(old, 'v1');
    await service.hasClusters(next);
    expect(await service.selected('chat-head-svc')).toBe(next);
    expect((await service.get(Service, 'chat-serve-svc')).spec).toMatchObject({
      clusterIP,
      selector: { 'ray.io/cluster': next },
    });
  });

  virtualTest(
    'with no room for a second cluster it says so, and the first keeps its own config',
    async () => {
      const service = await startService(world);
      const old = await service.serves();
      await service.release(2, TOO_LARGE);
      await service.waitsFor(
        'UpgradePending',
        /goes on serving.*PodUnschedulable.*Insufficient cpu/,
      );
      await world.operator('ray').restart();
      service.ray(old).serve.config = undefined;
      await service.runs(old, 'v1');
      await staysOn(service, old);
    },
  );

  virtualTest('a cluster with no endpoint does not take over from one that has', async () => {
    const service = await startService(world);
    const old = await service.serves();
    await service.edit({ excludeHeadPodFromServeSvc: true });
    await service.release(2, { workerGroupSpecs: [] });
    await service.waitsFor('UpgradePending', 'NoServeEndpoints');
    await staysOn(service, old);
  });

  virtualTest(
    'a revert moves no traffic, even if the pending cluster is ready by then',
    async () => {
      const service = await startService(world, { rayClusterDeletionDelaySeconds: 5 });
      const old = await service.serves();
      await service.release(2, { status: 'DEPLOYING' });
      const pending = await service.pending();
      await service.waitsFor('UpgradePending', 'is DEPLOYING');
      await world.operator('ray').kill();
      delete service.ray(pending).serve.config.applications[0].args;
      await service.release(1);
      await world.operator('ray').start();
      await staysOn(service, old);
      await service.hasClusters(old);
      expect(await service.serves()).toBe(old);
    },
  );

  virtualTest(
    "a restart replaces nothing, and keeps the old cluster's timer, which a dead head does not stop",
    async () => {
      const service = await startService(world, { rayClusterDeletionDelaySeconds: 30 });
      const old = await service.serves();
      await service.release(2);
      const next = await service.serves(old);
      const promotedAt = Date.now();
      await consistently(() => service.cluster(old), 20_000);
      await world.operator('ray').restart();
      await service.script(next, { runFor: '0s', exitCode: 1 });
      await service.hasClusters(next);
      expect(Date.now() - promotedAt).toBeLessThan(35_000);
    },
  );

  virtualTest(
    'under None, an edit to the cluster is reported and waits for a suspension',
    async () => {
      const service = await startService(world, { upgradeStrategy: { type: 'None' } });
      const old = await service.serves();
      await service.release(2);
      await service.waitsFor('RayClusterOutdated', 'upgradeStrategy is None');
      await service.runs(old, 'v2');
      await service.hasClusters(old);
      await service.edit({ suspend: true });
      await service.has('Suspended', 'True', 'SuspendComplete');
      await service.edit({ suspend: null });
      const { spec } = await service.cluster(await service.serves(old));
      expect(spec.headGroupSpec.template.spec.containers[0].image).toBe('ray:2');
    },
  );

  /** Stops the operator, and leaves the cluster as KubeRay and a mutating webhook would. */
  async function asKubeRayLeftIt(service, name) {
    await world.operator('ray').kill();
    const annotations = {
      'ray.io/hash-without-replicas-and-workers-to-delete': 'KUBERAYSHASH',
      'ray.io/kuberay-version': 'v1.7.0',
      'ray.headway.dev/stamp': null,
      'ray.headway.dev/serve-config': null,
    };
    const spec = { headGroupSpec: { template: { spec: { priorityClassName: 'injected' } } } };
    await world.client.patch(
      Service,
      { ...service.name, name: 'chat-serve-svc' },
      {
        metadata: { annotations: { 'ray.headway.dev/applied': null } },
        spec: { sessionAffinity: 'ClientIP' },
      },
    );
    return world.client.patch(
      RayCluster,
      { ...service.name, name },
      { metadata: { annotations }, spec },
    );
  }

  virtualTest(
    "a takeover keeps KubeRay's cluster, hash and Service, and a later edit upgrades it",
    async () => {
      const service = await startService(world);
      const old = await service.serves();
      const { spec } = await asKubeRayLeftIt(service, old);
      await world.operator('ray').start();
      await consistently(
        async () => expect(await service.names(RayCluster)).toEqual([old]),
        10_000,
      );
      expect(await service.cluster(old)).toMatchObject({
        metadata: {
          annotations: {
            'ray.io/hash-without-replicas-and-workers-to-delete': 'KUBERAYSHASH',
            'ray.io/kuberay-version': 'v1.7.0',
          },
        },
        spec,
      });
      await service.release(2);
      await service.serves(old);
      expect((await service.get(Service, 'chat-serve-svc')).spec.sessionAffinity).toBe('ClientIP');
    },
  );

  virtualTest('an edit that KubeRay never saw is not lost in a takeover', async () => {
    const service = await startService(world);
    const old = await service.serves();
    await asKubeRayLeftIt(service, old);
    await service.release(2);
    await world.operator('ray').start();
    await service.runs(await service.serves(old), 'v2');
    await service.runs(old, 'v1');
  });

  virtualTest('a service that has lost its status finds the cluster that serves', async () => {
    const service = await startService(world, { upgradeStrategy: { type: 'None' } });
    const old = await service.serves();
    await world.operator('ray').kill();
    await world.client.patch(RayService, service.name, { status: null }, { subresource: 'status' });
    expect(await service.status()).toEqual({});
    await world.operator('ray').start();
    expect(await service.serves()).toBe(old);
    await eventually(async () => expect(await service.names(RayCluster)).toEqual([old]));
  });
}
