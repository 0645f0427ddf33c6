import { expect, test } from '@jest/globals';
import { Ledger } from './ledger.js';
import { faultsIn, jobsIn } from './window.js';

const WINDOW = { day: 2, days: 1, seed: 1, silent: 0 };

test('a failure loses the work since the last checkpoint, and the wait for a restart', () => {
  const ledger = new Ledger(8, 10);
  ledger.reserve(true, 0);
  ledger.start(1);
  ledger.interrupt(3.25);
  expect(ledger.totalsAt(4)).toEqual({ reserved: 32, useful: 16, undone: 2 });
  expect(ledger.start(4)).toBe(8);
  expect(ledger.totalsAt(4.25)).toEqual({ reserved: 34, useful: 18, undone: 2 });
  ledger.finish();
  ledger.reserve(false, 13);
  expect(ledger.totalsAt(20)).toEqual({ reserved: 104, useful: 80, undone: 2 });
});

test('a window has the large jobs that arrive in it, and what is left of those that were running', () => {
  const csv = [
    'timestamp,duration,num_gpus,gpu_time,cluster',
    '2017-10-03 06:00:00,36000.0,8,0,arrives',
    '2017-10-01 12:00:00,144000.0,8,0,runs',
    '2017-10-01 12:00:00,36000.0,8,0,ended',
    '2017-10-03 06:00:00,3600.0,8,0,small',
    '2017-10-04 00:00:00,36000.0,8,0,late',
    '',
  ].join('\r\n');
  expect(jobsIn(csv, WINDOW)).toMatchObject([
    { tenant: 'team-runs', arrival: 0, hours: 4 },
    { tenant: 'team-arrives', arrival: 6, hours: 10 },
  ]);
});

const EVENTS = [1.5, 2, 2.25, 2.5, 2.75].flatMap((day) => [
  { node_id: `server-${day}`, event_time: day, event_type: 'fault_start' },
  { node_id: `server-${day}`, event_time: day + 2, event_type: 'fault_end' },
]);

test.each([
  [0, 0],
  [0.5, 2],
  [1, 4],
])('with a share of %d, %d of four faults are silent, each for a day', (silent, count) => {
  const faults = faultsIn(EVENTS, { ...WINDOW, silent });
  expect(faults.map(({ start, end }) => [start, end])).toEqual(
    [0, 6, 12, 18].map((start) => [start, start + 48]),
  );
  const silences = faults.map(({ start, detected }) => detected - start).filter(Boolean);
  expect(silences).toEqual(Array(count).fill(24));
});
