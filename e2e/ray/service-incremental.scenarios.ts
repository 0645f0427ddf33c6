import { expect } from '@jest/globals';
import { RayCluster } from '@headway-k8s/api';
import { Service } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { record } from '../harness/record.js';
import { group } from './cluster.fixture.js';
import { acceptGateways, Gateway, HTTPRoute, installGatewayApi } from './gateway.fixture.js';
import { clusterConfig, startService } from './service.fixture.js';

const AUTOSCALED = { enableInTreeAutoscaling: true, workerGroupSpecs: [group('small', 1)] };

const strategy = (options) => ({
  type: 'NewClusterWithIncrementalUpgrade',
  clusterUpgradeOptions: {
    maxSurgePercent: 50,
    stepSizePercent: 25,
    intervalSeconds: 3,
    gatewayClassName: 'any',
    ...options,
  },
});
const weightsIn = ({ spec }) => spec.rules[0].backendRefs.map(({ weight }) => weight);

export function incremental(world) {
  async function start(options = {}) {
    const rayClusterConfig = clusterConfig('ray:1', AUTOSCALED);
    const service = await startService(world, {
      rayClusterConfig,
      upgradeStrategy: strategy(options),
    });
    /** Like `eventually`, while a gateway's controller runs. */
    const until = (check) =>
      eventually(async () => {
        await acceptGateways(world, service.namespace);
        return check();
      });
    const weights = async () => weightsIn(await service.get(HTTPRoute, 'chat-httproute'));
    return {
      ...service,
      until,
      weights,
      release: (version, more = {}) => service.release(version, { ...AUTOSCALED, ...more }),
      reaches: (...wanted) => until(async () => expect(await weights()).toEqual(wanted)),
      /** Each capacity that a cluster was told, without repeats. */
      capacities: (cluster) =>
        service
          .ray(cluster)
          .requests.flatMap(({ body }) => body.target_capacity ?? [])
          .filter((one, at, all) => one !== all[at - 1]),
    };
  }

  async function serving(options) {
    await installGatewayApi(world);
    const service = await start(options);
    await service.reaches(100);
    await acceptGateways(world, service.namespace);
    return { service, old: await service.serves() };
  }

  /** A service whose old cluster has been scaled down, and has half of the traffic. */
  async function halfway() {
    const { service, old } = await serving();
    await service.release(2);
    await service.until(() => expect(service.capacities(old)).toEqual([100, 50]));
    expect(await service.weights()).toEqual([50, 50]);
    return { service, old, pending: await service.pending() };
  }

  test.concurrent('it waits for the Gateway API, and then moves capacity and traffic in steps', async () => {
    const service = await start({ stepSizePercent: 50, intervalSeconds: 1 });
    const old = await service.active();
    await service.waitsFor('CRDNotInstalled', 'gateways.gateway.networking.k8s.io');
    await installGatewayApi(world);
    await service.waitsFor('GatewayNotReady', 'Gateway chat-gateway is not Accepted');
    expect((await service.get(Gateway, 'chat-gateway')).spec).toEqual({
      gatewayClassName: 'any',
      listeners: [{ name: 'http', protocol: 'HTTP', port: 80 }],
    });

    await service.release(2);
    const next = await service.pending();
    expect((await service.cluster(next)).spec.workerGroupSpecs[0].replicas).toBe(0);
    await service.runs(next, 'v2');
    const routes = await record(world.client, HTTPRoute, service.namespace);
    expect([await service.weights(), service.capacities(next)]).toEqual([[100, 0], [0]]);
    await service.reaches(100);
    await eventually(() => expect(weightsIn(routes.changes.at(-1).object)).toEqual([100]));
    const history = (await routes.stop()).map(({ object }) => weightsIn(object).join());
    expect([...new Set(history)].slice(-3)).toEqual(['50,50', '0,100', '100']);
    expect([service.capacities(old), service.capacities(next)]).toEqual([
      [100, 50, 0],
      [0, 50, 100],
    ]);
    await service.runs(old, 'v1');
    await service.hasStatus({
      activeServiceStatus: { rayClusterName: next, targetCapacity: 100, trafficRoutedPercent: 100 },
    });
    const { rules } = (await service.get(HTTPRoute, 'chat-httproute')).spec;
    expect(rules[0].backendRefs).toMatchObject([{ name: `${next}-serve-svc`, port: 8000 }]);
    expect(await service.selected(`${next}-serve-svc`)).toBe(next);
  });

  virtualTest('a broken version gets no traffic, and a revert gives it up at once', async () => {
    const { service, old } = await serving();
    await service.release(2, { status: 'DEPLOY_FAILED' });
    await service.until(async () => expect((await service.wait()).reason).toBe('UpgradePending'));
    await consistently(async () => expect(await service.weights()).toEqual([100, 0]), 10_000);
    await service.release(1);
    await service.has('UpgradeInProgress', 'False', 'NoPendingCluster');
    expect(await service.condition('RollbackInProgress')).toBeUndefined();
    expect(service.capacities(old)).toEqual([100]);
  });

  virtualTest.each([
    ['a revert', 1],
    ['a third version', 3],
  ])('%s rolls back, through a restart and with the pending cluster silent', async (_, version) => {
    const { service, old, pending } = await halfway();
    service.ray(pending).intercept(async () => ({ status: 500, body: '' }));
    await service.release(version);
    await service.has('RollbackInProgress', 'True', 'DesiredClusterSpecChanged');
    await world.operator('ray').restart();
    await service.reaches(75, 25);
    await service.until(async () =>
      expect(await service.condition('RollbackInProgress')).toBeUndefined(),
    );
    await service.runs(old, 'v1');
    expect(service.capacities(old)).toEqual([100, 50, 100]);
    await service.reaches(100);
    await service.runs(await service.active(), `v${version}`);
  });

  virtualTest(
    'a suspension during a rollback is carried out, even if it is taken back at once',
    async () => {
      const { service, old } = await halfway();
      await service.release(1);
      await service.has('RollbackInProgress', 'True', 'DesiredClusterSpecChanged');
      const held = { metadata: { finalizers: ['example.com/held'] } };
      await world.client.patch(Gateway, { ...service.name, name: 'chat-gateway' }, held);
      await service.edit({ suspend: true });
      await service.waitsFor('ServiceTerminating', 'Gateway chat-gateway');
      for (const kind of [RayCluster, HTTPRoute, Service])
        await eventually(async () => expect(await service.names(kind)).toEqual([]));
      await service.edit({ suspend: false });
      await consistently(async () => expect(await service.names(RayCluster)).toEqual([]), 3000);
      await world.client.patch(
        Gateway,
        { ...service.name, name: 'chat-gateway' },
        { metadata: { finalizers: null } },
      );
      await service.reaches(100);
      expect(service.capacities(await service.active(old))).toEqual([100]);
      await service.has('RollbackInProgress', 'False', 'SuspendComplete');
    },
  );

  virtualTest(
    'if the pending cluster is deleted, the old one gets everything back at once',
    async () => {
      const { service, old, pending } = await halfway();
      await world.client.delete(RayCluster, { ...service.name, name: pending });
      await eventually(async () => expect((await service.weights())[0]).toBe(100));
      await eventually(() => expect(service.capacities(old)).toEqual([100, 50, 100]));
    },
  );

  virtualTest('the addresses of both strategies follow the cluster that serves', async () => {
    const { service, old } = await serving();
    await service.edit({ upgradeStrategy: { type: 'NewCluster' } });
    await service.release(2);
    const second = await service.serves(old);
    await eventually(async () => {
      const { rules } = (await service.get(HTTPRoute, 'chat-httproute')).spec;
      expect(rules[0].backendRefs).toMatchObject([{ name: `${second}-serve-svc`, weight: 100 }]);
    });
    await service.edit({ upgradeStrategy: strategy() });
    await service.release(3);
    await service.reaches(25, 75);
    expect(await service.selected()).toBe(await service.pending());
  });
}
