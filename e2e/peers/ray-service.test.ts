// A RayService under KubeRay itself: passed between the two operators, and held by our queue.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { crds, RayCluster } from '@headway-k8s/api';
import { Pod, Service } from '@headway-k8s/core';
import { rayServices } from '../harness/frameworks.js';
import { consistently, eventually, shippedOperator } from '../harness/index.js';
import { NODES, Team } from '../harness/team.js';
import { World } from '../harness/world.js';
import { serveConfig, startService } from '../ray/service.fixture.js';
import { Peer, peerCrds } from './index.js';

/** Several of KubeRay's passes, which come every two seconds. */
const SETTLING_MS = 10_000;

const world = new World();
let kubeRay;

beforeAll(async () => {
  const definitions = [...(await peerCrds('ray')), ...crds(['queue'])];
  await world.start({ operators: ['queue'], crds: definitions, nodes: NODES });
  kubeRay = await Peer.install(world, 'ray');
  await kubeRay.start();
}, 600_000);
afterAll(() => world.stop());

test('our queue holds a service of KubeRay, starts it, restarts it for a new image and stops it', async () => {
  const team = await Team.create(world, { reserved: 0 });
  const service = await team.submit(rayServices.make('chat'));
  await team.waits(service, 'ExceedsMaxQuota');
  await consistently(async () => expect(await team.list(RayCluster)).toEqual([]), SETTLING_MS);

  await team.setQuota({ reserved: 1 });
  await team.runs(service);
  await team.workloadOf(service, { PodsReady: 'True/Started' });

  const pods = await team.record(Pod);
  const { rayClusterConfig } = (await team.read(service)).spec;
  rayClusterConfig.headGroupSpec.template.spec.containers[0].image = 'new';
  await team.edit(service, { spec: { rayClusterConfig } });
  await eventually(async () => {
    const [{ spec }] = await team.runs(service);
    expect([spec.containers[0].image, (await team.read(service)).status.serviceStatus]).toEqual([
      'new',
      'Running',
    ]);
  });
  // The second cluster that KubeRay named never got a Pod.
  expect(pods.added()).toHaveLength(1);
  await pods.stop();

  await team.setActive(service, false);
  await team.workloadOf(service, { QuotaReserved: expect.stringMatching(/^False/) });
  expect(await team.list(Pod)).toEqual([]);
});

test("a takeover and a hand-back replace nothing, and each operator upgrades the other's cluster", async () => {
  const ours = await world.install(shippedOperator('ray'));
  const service = await startService(world, { rayClusterDeletionDelaySeconds: 1 });
  async function footprint() {
    const lists = [RayCluster, Pod, Service].map((kind) => world.client.list(kind, service.name));
    const all = (await Promise.all(lists)).flatMap(({ items }) => items);
    return all.map(({ metadata }) => `${metadata.name} ${metadata.uid}`).sort();
  }
  /** The new operator shows that it is at work by an edit that needs no new cluster. */
  async function passOn(cluster, version, stop, start) {
    await service.hasClusters(cluster);
    await service.hasStatus({ numServeEndpoints: 2 });
    const before = await eventually(async () => {
      expect(await service.names(Pod)).toHaveLength(2);
      return footprint();
    });
    await stop();
    await start();
    await service.edit({ serveConfigV2: serveConfig(version) });
    await service.runs(cluster, version);
    await consistently(async () => {
      expect(await footprint()).toEqual(before);
      expect(await service.selected()).toBe(cluster);
      expect(await service.status()).toMatchObject({ serviceStatus: 'Running' });
    }, SETTLING_MS);
  }

  const first = await service.serves();
  await passOn(
    first,
    'taken',
    () => kubeRay.stop(),
    () => ours.start(),
  );
  await service.release(2);
  const second = await service.serves(first);
  await passOn(
    second,
    'returned',
    () => ours.kill(),
    () => kubeRay.start(),
  );
  await service.release(3);
  const third = await service.serves(second);
  await service.runs(third, 'v3');
  await service.hasClusters(third);
});
