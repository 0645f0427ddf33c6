import { expect, test } from '@jest/globals';
import { MUTATIONS } from './mutations.js';
import { describeFailure, runSeeds } from '../../tools/simulate/seeds.js';

const LONG = 900_000;

test(
  'no job hangs in 200 seeded runs, in which every fault, edit and action occurs',
  async () => {
    const { ran, counts, failures } = await runSeeds({ count: 200 });
    expect(failures.map((run) => `${run.trace.join('\n')}\n${describeFailure(run)}`)).toEqual([]);
    expect(ran).toBe(200);
    expect(Object.keys(counts).filter((name) => counts[name] === 0)).toEqual([]);
    expect(counts).toHaveProperty('preemption');
  },
  LONG,
);

test(
  'a seed replays exactly, whatever ran before it',
  async () => {
    const {
      traces: [other, after],
    } = await runSeeds({ first: 6, count: 2, isTraced: true });
    const {
      traces: [alone],
    } = await runSeeds({ first: 7, count: 1, isTraced: true });
    expect(alone).toEqual(after);
    expect(alone).not.toEqual(other);
  },
  LONG,
);

// `npm run simulate -- --mutations` tries them all.
test(
  'a bug that is put back is caught, with its trace',
  async () => {
    const mutation = MUTATIONS.find(({ name }) => name === 'A write that drops fields');
    const {
      failures: [failure],
    } = await runSeeds({ count: 50, mutation });
    expect(failure.violations[0]).toContain('no unknown field lost');
    expect(failure.trace).toContainEqual(expect.stringContaining('! no unknown field lost'));
  },
  LONG,
);
