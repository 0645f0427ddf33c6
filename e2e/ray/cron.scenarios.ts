import { expect } from '@jest/globals';
import { RayCronJob, RayJob } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { clusterSpec } from './job.fixture.js';

const HOUR_MS = 3_600_000;

export function cron(world) {
  /** Suspended, as if its last RayJob had been made at `last`. */
  async function startCron(spec, last: number) {
    const name = { namespace: await world.namespace(), name: 'nightly' };
    const jobTemplate = {
      entrypoint: 'true',
      rayClusterSpec: clusterSpec(),
      suspend: true,
      shutdownAfterJobFinishes: true,
    };
    const created = await world.client.create(RayCronJob, {
      metadata: name,
      spec: { jobTemplate, suspend: true, ...spec },
    });
    await world.client.patch(
      RayCronJob,
      name,
      { status: { lastScheduleTime: timestamp(last) } },
      { subresource: 'status' },
    );
    return {
      name,
      created,
      edit: (change) => world.client.patch(RayCronJob, name, { spec: change }),
      jobs: async () => (await world.client.list(RayJob, name)).items,
      lastTick: async () =>
        Date.parse((await world.read(RayCronJob, name)).status.lastScheduleTime),
    };
  }

  virtualTest.concurrent('a RayJob is made when its time comes, and not before', async () => {
    const tick = Math.ceil(Date.now() / 1000) * 1000 + 8000;
    const schedule = await startCron({ schedule: '@every 1h' }, tick - HOUR_MS);
    await schedule.edit({ suspend: false });
    await eventually(async () => expect(await schedule.lastTick()).toBe(tick));
    const [job, ...others] = await schedule.jobs();
    expect(others).toEqual([]);
    expect(Date.parse(job.metadata.creationTimestamp)).toBeGreaterThanOrEqual(tick);
    expect(job).toMatchObject({
      metadata: {
        name: `nightly-${Math.floor(tick / 60_000)}`,
        labels: { 'ray.io/cronjob-name': 'nightly' },
        annotations: { 'ray.io/cronjob-scheduled-timestamp': timestamp(tick) },
        ownerReferences: [{ uid: schedule.created.metadata.uid }],
      },
      spec: { entrypoint: 'true' },
    });
  });

  test.concurrent('after a pause it makes one RayJob, and says how many it skipped', async () => {
    const year = new Date().getUTCFullYear();
    const schedule = await startCron(
      { schedule: '0 9 1 1 *', timeZone: 'Asia/Tokyo' },
      Date.UTC(year - 5, 0),
    );
    await consistently(async () => expect(await schedule.jobs()).toEqual([]), 1000);
    await schedule.edit({ suspend: null });
    await eventually(async () => expect(await schedule.lastTick()).toBe(Date.UTC(year, 0)));
    const skipped = (await schedule.jobs()).map(
      ({ metadata }) => metadata.annotations['ray.headway.dev/skipped-ticks'],
    );
    expect(skipped).toEqual(['4']);
    await eventually(async () =>
      expect(await world.eventsOf(schedule.created)).toContainEqual(
        expect.objectContaining({
          reason: 'SkippedTicks',
          message: expect.stringContaining('Skipped 4'),
        }),
      ),
    );
  });

  virtualTest.concurrent(
    'an invalid one says which fields are wrong, and runs once they are mended',
    async () => {
      const schedule = await startCron({ schedule: 'every day' }, Date.now() - 2 * HOUR_MS);
      await schedule.edit({ suspend: false, jobTemplate: { backoffLimit: -1 } });
      await world.untilWaiting(
        RayCronJob,
        schedule.name,
        'ray',
        'InvalidRayCronJobSpec',
        /spec.schedule: .*spec.jobTemplate.backoffLimit: /,
      );
      await schedule.edit({ schedule: '@hourly', jobTemplate: { backoffLimit: 0 } });
      await eventually(async () => expect(await schedule.jobs()).not.toEqual([]));
    },
  );
}
