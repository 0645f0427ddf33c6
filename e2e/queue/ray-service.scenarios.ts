// A queued RayService has quota for one cluster.
import { expect } from '@jest/globals';
import { RayCluster, RayService } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { virtualTest } from '../harness/both-clocks.js';
import { rayServices } from '../harness/frameworks.js';
import { consistently, eventually } from '../harness/index.js';
import { SLOW_TO_STOP } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

export function rayServiceScenarios(world) {
  async function setImage(team, service, image) {
    const { rayClusterConfig } = (await team.read(service)).spec;
    rayClusterConfig.headGroupSpec.template.spec.containers[0].image = image;
    await team.edit(service, { spec: { rayClusterConfig } });
  }
  const imagesOf = async (team) =>
    (await team.list(Pod)).map(({ spec }) => spec.containers[0].image);

  virtualTest(
    "a serving RayService's new image waits for a suspension, as there is no quota for a second cluster",
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const service = await team.submit(rayServices.make('chat'));
      await team.workloadOf(service, { PodsReady: 'True/Started' });
      const clusters = await team.record(RayCluster);
      await setImage(team, service, 'new');
      await world.untilWaiting(RayService, service.metadata, 'ray', 'RayClusterOutdated', 'quota');
      expect([clusters.added(), await imagesOf(team)]).toEqual([[], ['busybox']]);
      await clusters.stop();
      await team.edit(service, { spec: { suspend: true } });
      await eventually(async () => expect(await imagesOf(team)).toEqual(['new']));
    },
  );

  virtualTest(
    "a RayService that has not served yet gets its new cluster once the old one's Pods have gone",
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const script = { ...SLOW_TO_STOP.script, readyAfter: '10m' };
      const service = await team.submit(rayServices.make('chat', { ...SLOW_TO_STOP, script }));
      await team.runs(service);
      await setImage(team, service, 'new');
      await world.untilWaiting(RayService, service.metadata, 'ray', 'RayClusterTerminating');
      await consistently(async () => expect(await imagesOf(team)).toEqual(['busybox']), 5000);
      await team.script(service, { stopAfter: '0s' });
      await eventually(async () => expect(await imagesOf(team)).toEqual(['new']));
    },
  );

  virtualTest(
    'a RayService is stopped as soon as KubeRay names a second cluster for it',
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const service = await team.submit(rayServices.make('chat'));
      await team.workloadOf(service, { PodsReady: 'True/Started' });
      await world.operator('ray').kill();
      const status = { pendingServiceStatus: { rayClusterName: 'chat-abcde' } };
      await world.client.patch(RayService, service.metadata, { status }, { subresource: 'status' });
      await eventually(async () => expect((await team.read(service)).spec.suspend).toBe(true));
    },
  );

  virtualTest('a RayService that Kueue held is started', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const manifest = rayServices.make('chat');
    manifest.spec.rayClusterConfig.suspend = true;
    await team.workloadOf(await team.submit(manifest), { PodsReady: 'True/Started' });
  });

  virtualTest(
    'a RayService that runs out of its initializing timeout frees its quota',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const annotations = { 'ray.io/initializing-timeout': '10' };
      const service = await team.submit(
        rayServices.make('chat', { annotations, script: { readyAfter: '10m' } }),
      );
      await team.workloadOf(service, { Finished: 'True/Failed' });
      await team.workloadOf(await team.submit(rayServices.make('next')), {
        PodsReady: 'True/Started',
      });
    },
  );
}
