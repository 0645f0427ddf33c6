import { setTimeout as sleep } from 'node:timers/promises';
import { readMetric } from '../../../e2e/harness/operator-under-test.js';
import type { Contender } from '../arena/contender.js';

const SCRAPE_MS = 2000;
const DOWN_MS = 5000;

/**
 * Scrapes our queue operator for so long, as Prometheus would, and gives the increase of its reserved
 * GPU-seconds. With `kills`, it dies halfway, between two scrapes.
 */
export async function countedOver(ms: number, operator: Contender, kills: boolean) {
  const scrape = () => readMetric(operator, 'headway_gpu_seconds_total');
  const endsAt = performance.now() + ms;
  let increase = 0;
  // A new series shows 0 in its first scrape.
  await scrape();
  let last = await scrape();
  for (let isToDie = kills; performance.now() < endsAt;) {
    await sleep(Math.min(SCRAPE_MS, endsAt - performance.now()));
    if (isToDie && performance.now() > endsAt - ms / 2) {
      isToDie = false;
      await operator.stop('SIGKILL');
      await sleep(DOWN_MS);
      await operator.start();
      last = 0;
    }
    const value = await scrape();
    increase += value - last;
    last = value;
  }
  return increase;
}
