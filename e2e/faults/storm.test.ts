// It takes both cores for minutes, so it is not in `npm test`: `npm run test:faults`.
import { expect, test } from '@jest/globals';
import { runStorm } from '../../tools/soak/storm.js';

test('each real fault strikes once, and every job ends or waits for a true reason', async () => {
  const events: string[] = [];
  const { violations, jobs } = await runStorm({
    seed: 1,
    minutes: 0,
    onEvent: (line) => events.push(line),
  });
  // The events are the only account of a run that cannot be replayed.
  expect(violations.length > 0 ? [...violations, ...events] : []).toEqual([]);
  expect(jobs.succeeded).toBeGreaterThanOrEqual(5);
}, 900_000);
