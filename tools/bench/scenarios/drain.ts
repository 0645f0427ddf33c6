import type { Arena } from '../arena/arena.js';
import { isWrite, tally } from '../arena/audit-log.js';
import { SIDES, type SideName } from '../arena/sides.js';
import { OPERATORS } from '../jobs/index.js';
import { named } from '../jobs/play.js';
import { replaying } from './floor.js';
import { scaled, warmedUp, type Measured, type Scenario } from './scenario.js';

/** `drain` gives the time at which the last job finished. What comes after that counts as cost. */
export async function measureDrain(
  arena: Arena,
  jobs: number,
  drain: () => Promise<number>,
): Promise<Measured> {
  const cpuUsed = arena.startMeter();
  const startedAt = performance.now();
  const seconds = ((await drain()) - startedAt) / 1000;
  const requests = await arena.quiet();
  const cpu = cpuUsed();
  const perJob = Object.entries(tally(requests)).map(([sort, count]) => [sort, count / jobs]);
  return {
    figures: {
      'jobs a second': jobs / seconds,
      'writes a job': requests.filter(isWrite).length / jobs,
      'operator CPU a job, ms': cpu.operator / jobs,
      'API server CPU a job, ms': cpu.apiServer / jobs,
    },
    requests: Object.fromEntries(perJob),
  };
}

export const drain: Scenario = {
  operators: OPERATORS,
  sides: Object.keys(SIDES) as SideName[],
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    const jobs = named('job', scaled(play.usualCount, scale));
    const replay =
      arena.options.side === SIDES.floor && (await replaying(arena, operator, play.namespace));
    return measureDrain(arena, jobs.length, () => (replay ? replay(jobs) : play.drain(jobs)));
  },
};
