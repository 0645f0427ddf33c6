import { expect, test } from '@jest/globals';
import { changesSince, leftWaiting, movedSince } from './changes.js';

const job = (uid, state, holds = undefined) => ({ uid, state, waits: [], holds });

test.each([
  ['a new job', [], [job('a', 'Queued')], [], ['ADDED Queued']],
  ['no change', [job('a', 'Queued')], [job('a', 'Queued')], [], []],
  ['a new state', [job('a', 'Queued')], [job('a', 'Running')], [], ['MODIFIED Running']],
  [
    'time alone',
    [job('a', 'Waiting', { gpuHours: 1 })],
    [job('a', 'Waiting', { gpuHours: 2 })],
    [],
    [],
  ],
  [
    'an end and a deletion at once',
    [job('a', 'Running')],
    [{ ...job('a', 'Deleting'), result: 'Failed' }],
    [],
    ['MODIFIED Failed', 'MODIFIED Deleting'],
  ],
  [
    'a successor',
    [job('a', 'Failed')],
    [job('b', 'Queued')],
    [],
    ['DELETED Deleted', 'ADDED Queued'],
  ],
  ['no longer stuck', [job('a', 'Waiting')], [], [job('a', 'Running')], ['DELETED Running']],
])('%s', (_, shown, jobs, others, expected) => {
  const changes = changesSince(shown, { jobs, others });
  expect(changes.map(({ type, job }) => `${type} ${job.state}`)).toEqual(expected);
});

test('a job that stops being stuck before its wait has gone gets one more row, and no further one', () => {
  let shown = [job('a', 'Waiting')];
  let waiting = [];
  const rows = ['Waiting', 'Waiting', 'Suspended', 'Running'].map((state) => {
    const changes = changesSince(shown, { jobs: [], others: [job('a', state)] }, waiting);
    shown = [];
    waiting = leftWaiting(waiting, changes);
    return changes.map(({ type, job }) => `${type} ${job.state}`).join();
  });
  expect(rows).toEqual(['DELETED Waiting', '', 'DELETED Suspended', '']);
});

test('a job that only moves in line has moved, and has not changed', () => {
  const at = (uid, position, state = 'Queued') => ({ ...job(uid, state), position });
  const shown = [at('admitted', 1), at('moves', 2), at('stays', 7), at('placed')];
  const jobs = [
    at('admitted', undefined, 'Running'),
    at('moves', 1),
    at('stays', 7),
    at('placed', 2),
    at('new', 3),
  ];
  expect(movedSince(shown, jobs)).toEqual([at('moves', 1), at('placed', 2)]);
  expect(changesSince(shown, { jobs, others: [] }).map(({ job }) => job.uid)).toEqual([
    'admitted',
    'new',
  ]);
});
