import { setTimeout as sleep } from 'node:timers/promises';
import { tally } from '../arena/audit-log.js';
import { OPERATORS } from '../jobs/index.js';
import { named } from '../jobs/play.js';
import { rest, scaled, warmedUp, type Scenario } from './scenario.js';

const WATCHED_MS = 300_000;

export const settled: Scenario = {
  operators: OPERATORS,
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    await play.drain(named('job', scaled(1000, scale)));
    await rest(scale);
    await arena.audit.take();
    const cpuUsed = arena.startMeter();
    await sleep(WATCHED_MS * scale);
    const requests = await arena.audit.take();
    return {
      figures: {
        'other requests': requests.length,
        'share of a core, %': (100 * cpuUsed().operator) / (WATCHED_MS * scale),
      },
      requests: tally(requests),
    };
  },
};
