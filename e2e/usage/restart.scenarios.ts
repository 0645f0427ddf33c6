// The counters of GPU-seconds across a real `kill -9`.
import { expect } from '@jest/globals';
import { localTest } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { GPU, Increase, SECONDS, teamWithGpus } from './usage.fixture.js';

/** The queue must run with `--metrics-scrape-interval=0`, and no other test may run meanwhile. */
export function restartScenarios(world) {
  localTest(
    'GPU-seconds are counted once across a kill -9, with the time that it was down',
    async () => {
      const team = await teamWithGpus(world, 8);
      const counted = new Increase();
      const total = () => counted.of(SECONDS, { namespace: team.namespace });
      /** Scrapes until the counter has risen twice running. It then counts to a moment within the last scrape. */
      async function settled() {
        const scrape = async () => {
          const before = total();
          const from = Date.now();
          counted.take(await (await fetch(world.operator('queue').process.metricsUrl)).text());
          expect(total()).toBeGreaterThan(before);
          // The operator answers without the newest seconds if its checkpoint takes this long.
          expect(Date.now() - from).toBeLessThan(2000);
          return { from, to: Date.now(), seconds: total() };
        };
        return eventually(() => scrape().then(scrape), 90_000);
      }

      const held = await team.addWorkload('held', { requests: { [GPU]: 8 } });
      await team.shows(held, { Admitted: 'True/Admitted' });
      const start = await settled();
      await world.operator('queue').kill('SIGKILL');
      // The new process first waits for the Lease to run out.
      await world.operator('queue').start();
      const end = await settled();

      const gained = end.seconds - start.seconds;
      expect(gained).toBeGreaterThanOrEqual((8 * (end.from - start.to)) / 1000 - 0.01);
      expect(gained).toBeLessThanOrEqual((8 * (end.to - start.from)) / 1000 + 0.01);
    },
  );
}
