import { expect } from '@jest/globals';
import { RayCluster } from '@headway-k8s/api';
import { stallRecordOf } from '@headway-k8s/core/internal';
import { virtualTest } from '../harness/both-clocks.js';
import { consistently } from '../harness/index.js';
import { group, template } from '../ray/cluster.fixture.js';
import { clusterConfig, serveConfig, startService } from '../ray/service.fixture.js';
import { containing, WhyDriver } from '../why/why.fixture.js';
import { StallDriver } from './stalls.fixture.js';

export function rayServiceScenarios(world) {
  async function start(spec = {}) {
    const { namespace } = await StallDriver.under(world, {
      'stall-action': 'Suspend',
      'stall-timeout': '5s',
    });
    const service = await startService(world, spec, { namespace });
    const why = async (check) => new WhyDriver(world, namespace).until(await service.read(), check);
    return { ...service, why };
  }

  virtualTest.each([
    [
      'cannot pull its image',
      { head: { script: { stuck: 'ImagePullBackOff' } } },
      'ImagePullFailed',
    ],
    [
      'keeps losing its head',
      {
        head: {
          script: { readyAfter: '1h', runFor: '1s', exitCode: 1 },
          pod: { restartPolicy: 'Never' },
        },
      },
      'PodsKeepFailing',
    ],
  ])('one that serves is no stall while its pending cluster %s', async (_, broken, reason) => {
    const service = await start();
    const active = await service.serves();
    await service.release(2, broken);
    await service.waitsFor('UpgradePending', reason);
    await consistently(async () => {
      const objects = [
        await service.read(),
        ...(await world.client.list(RayCluster, service.name)).items,
      ];
      expect(objects.filter((one) => one.spec.suspend || stallRecordOf(one).stall)).toEqual([]);
      expect(await service.selected()).toBe(active);
    }, 30_000);
    await service.why(({ causes }) => expect(JSON.stringify(causes)).toContain('UpgradePending'));
  });

  virtualTest(
    "one that serves is no stall while an application is broken, and `why` has Ray's words",
    async () => {
      const service = await start();
      await service.serves();
      await service.edit({ serveConfigV2: serveConfig('v2', 'DEPLOY_FAILED') });
      await service.waitsFor('ServeApplicationFailed');
      await consistently(
        async () => expect(stallRecordOf(await service.read()).stall).toBeUndefined(),
        15_000,
      );
      await service.why(({ causes }) =>
        expect(causes).toMatchObject([
          { reason: 'ServeApplicationFailed', facts: [containing("No module named 'model'")] },
        ]),
      );
    },
  );

  const withWorker = (script) => {
    const workerGroupSpecs = [group('small', 1, { template: template({ script }) })];
    return start({ rayClusterConfig: clusterConfig('ray:1', { workerGroupSpecs }) });
  };

  virtualTest('one that serves tells of a worker that cannot start, and is no stall', async () => {
    const service = await withWorker({ stuck: 'ImagePullBackOff' });
    await service.has('Ready', 'True', 'NonZeroServeEndpoints');
    await service.waitsFor('ImagePullFailed', 'small-worker');
    await consistently(
      async () => expect(stallRecordOf(await service.read()).stall).toBeUndefined(),
      15_000,
    );
  });

  virtualTest('a worker that is unready for want of a Serve proxy is no trouble', async () => {
    const service = await withWorker({ readyAfter: '1h' });
    await service.serves();
    await consistently(async () => expect(await service.wait()).toBeUndefined(), 90_000);
    await service.why(({ state, causes }) => expect([state, causes]).toEqual(['running', []]));
  });

  virtualTest('one that has never served is suspended for a broken application', async () => {
    const service = await start({ serveConfigV2: serveConfig('v1', 'DEPLOY_FAILED') });
    await service.has('Suspended', 'True', 'SuspendComplete');
    expect(stallRecordOf(await service.read()).action).toMatchObject({
      take: 'Suspend',
      reason: 'ServeApplicationFailed',
    });
  });
}
