import { expect, test } from '@jest/globals';
import { readOptions } from './options.js';
import { report } from './report.js';

const trials = (scenario, side, figure, ...values) =>
  values.map((value) => ({ scenario, operator: 'ray', side, figures: { [figure]: value } }));
const lastRow = (results) =>
  report(results.flat())
    .split('\n')
    .findLast((line) => line.startsWith('|'));

const RATE = 'jobs a second';
const CPU = 'operator CPU a job, ms';

test.each([
  [
    "more is set against the peer's higher median",
    [
      trials('no-webhooks', 'headway', RATE, 31, 29, 30),
      trials('no-webhooks', 'peer', RATE, 10),
      trials('no-webhooks', 'peer-raised', RATE, 20, 22),
    ],
    `| ray | ${RATE} | 30 (29–31) | 10 (once) | 21 (20–22) | 1.43× | ≥ 2×: **missed** |`,
  ],
  [
    'less is set against its lower one',
    [
      trials('gang', 'headway', 'preempted, ms', 5, 5),
      trials('gang', 'peer', 'preempted, ms', 10, 10),
      trials('gang', 'peer-raised', 'preempted, ms', 20, 20),
    ],
    '| ray | preempted, ms | 5 | 10 | 20 | 0.50× | ≤ 0.5×: met |',
  ],
  [
    'a drain is set against its floor',
    [trials('drain', 'headway', RATE, 30), trials('drain', 'floor', RATE, 40)],
    `| ray | ${RATE} | 30 (once) | 40 (once) | 0.75× | ≥ 0.9× the floor: **missed** |`,
  ],
  [
    'a cost at size is set against our own drain',
    [trials('drain', 'headway', CPU, 10), trials('long-drain', 'headway', CPU, 14)],
    `| ray | ${CPU} | 14 (once) | 1.40× | ≤ 1.3× the drain: **missed** |`,
  ],
  [
    'a target is not met by those of our trials that ended',
    [
      trials('long-drain', 'headway', 'writes to settled jobs', 0),
      { scenario: 'long-drain', operator: 'ray', side: 'headway', figures: {}, failure: 'slow' },
    ],
    '| ray | writes to settled jobs | 0 (once; 1 unfinished) |  | ≤ 0: **missed** |',
  ],
  [
    'a trial that did not end is shown',
    [
      trials('drain', 'headway', RATE, 3),
      { scenario: 'drain', operator: 'ray', side: 'peer', figures: {}, failure: 'slow' },
    ],
    `| ray | ${RATE} | 3 (once) | 1 unfinished |  |  |`,
  ],
])('%s', (_name, results, row) => {
  expect(lastRow(results)).toBe(row);
});

test.each([
  [['--scenarios=drian'], '--scenarios takes drain,'],
  [['--rounds=1.5'], '--rounds must be a whole number'],
  [['--scale=0'], '--scale must be a number above 0, not "0"'],
  [['--results=r.jsonl', '--profile=p'], '--results cannot go with --profile'],
  [['--scenarios=large-job', '--operators=ray'], 'no scenario that is named has'],
  [['--peer=kueue'], '--peer needs one operator'],
  [['--operators=ray', '--scenarios=drain', '--ours=absent.js'], 'absent.js does not exist'],
])('%j is refused', (args, message) => {
  expect(() => readOptions(args)).toThrow(message);
});
