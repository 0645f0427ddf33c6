import { expect } from '@jest/globals';
import { JAXJob } from '@headway-k8s/api';
import { publishedWaits } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import { onBothClocks, test, virtualTest } from '../harness/both-clocks.js';
import { consistently } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { FRAMEWORKS } from '../harness/frameworks.js';
import { failureOf, fileFlag, LONG, StallDriver, STUCK } from './stalls.fixture.js';

const jaxJobs = FRAMEWORKS.find(({ kind }) => kind === 'JAXJob');
/** A multiple of 25. */
const JOBS = Number(process.env['HEADWAY_STALLED_JOBS'] ?? 50);
/** Most of it goes on making their Pods and Services. */
const PATIENCE_MS = 60_000 + JOBS * 600;
const WORLD = {
  operators: ['training'],
  args: { training: ['--webhook-bind-address=0', '--audit-interval=10m'] },
};

onBothClocks(WORLD, (world) => {
  /** Restarts the operator with this limit, for one namespace. */
  const limitTo = ({ namespace }, rateLimit) =>
    world
      .operator('training')
      .restart([
        fileFlag(world, 'stall-policy', `limit-${rateLimit.actions}.yaml`, { rateLimit }),
        `--namespace=${namespace}`,
      ]);

  virtualTest(
    `of ${JOBS} jobs that stall at once, no more are acted on than the rate allows, and the rest say so`,
    async () => {
      const team = await StallDriver.under(world);
      const { namespace } = team;
      await limitTo(team, { actions: 20, per: '1h' });
      // No scheduler answers, which is the cheapest stall to make.
      const options = { spec: { schedulerName: 'absent' } };
      for (let start = 0; start < JOBS; start += 25)
        await Promise.all(
          Array.from({ length: 25 }, (_, i) => team.run(jaxJobs, options, `job-${start + i}`)),
        );
      await team.annotate({ 'stall-action': 'Fail', 'stall-timeout': '0s' });

      const census = async () => {
        const { items } = await world.client.list(JAXJob, { namespace });
        const says = (one) => publishedWaits(one)[0]?.message.includes('when the rate limit of');
        return {
          acted: items.filter((one) => stallRecordOf(one).action).length,
          failed: items.filter(failureOf).length,
          held: items.filter(says).length,
        };
      };
      const settles = (expected) =>
        patiently(async () => expect(await census()).toEqual(expected), PATIENCE_MS);
      await settles({ acted: 20, failed: 20, held: JOBS - 20 });

      // A new leader counts what the last one did, so it has just the five turns that were added.
      await limitTo(team, { actions: 25, per: '1h' });
      await settles({ acted: 25, failed: 25, held: JOBS - 25 });
      await consistently(async () => expect((await census()).acted).toBe(25), 3000);
    },
    LONG + PATIENCE_MS,
  );

  test(
    'a job that the rate holds back gets the next turn that falls free',
    async () => {
      const team = await StallDriver.under(world, {
        'stall-action': 'Fail',
        'stall-timeout': '0s',
      });
      await limitTo(team, { actions: 1, per: '2s' });
      const jobs = await Promise.all(['a', 'b', 'c'].map((name) => team.run(jaxJobs, STUCK, name)));
      const times = [];
      for (const one of jobs)
        times.push(
          (await team.until(one, (seen) => expect(failureOf(seen)).toBeDefined())).record.action.at,
        );
      const [first, second, third] = times.sort((a, b) => a - b);
      expect(Math.min(second - first, third - second)).toBeGreaterThanOrEqual(1900);
    },
    LONG,
  );
});
