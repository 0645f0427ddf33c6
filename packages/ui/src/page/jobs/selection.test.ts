import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { matching, orderOf, sorted, STATES } from './selection.js';

const job = (name, more = {}) => ({
  name,
  uid: name,
  kind: 'JobSet',
  namespace: 'team',
  state: 'Running',
  created: '2030-01-01T00:00:00Z',
  gpus: 0,
  restarts: 0,
  labels: {},
  waits: [],
  ...more,
});

const JOBS = [
  job('done', { state: 'Failed', failure: { reason: 'DeadlineExceeded', message: 'Too late' } }),
  job('second', {
    state: 'Queued',
    position: 2,
    queue: 'gpu',
    gpus: 16,
    created: '2030-01-02T00:00:00Z',
  }),
  job('first', { state: 'Queued', position: 1, queue: 'gpu', gpus: 8, kind: 'RayJob' }),
  job('stuck', {
    state: 'Waiting',
    waits: [{ reason: 'CrashLoop', message: 'exit (137)' }],
    labels: { model: 'bert' },
  }),
];
const names = (jobs) => jobs.map(({ name }) => name).join(' ');

test.each([
  ['', 'stuck first second done'],
  ['constructor', 'stuck first second done'],
  ['name', 'done first second stuck'],
  ['-gpus', 'second first done stuck'],
  ['age', 'second first done stuck'],
])('sort=%s gives %s', (sort, order) => expect(names(sorted(JOBS, orderOf(sort)))).toBe(order));

test.each([
  [{ search: '  ' }, 'done second first stuck'],
  [{ search: 'CRASHLOOP team' }, 'stuck'],
  [{ search: '(137' }, 'stuck'],
  [{ search: '.*' }, ''],
  [{ search: 'undefined' }, ''],
  [{ search: 'model=bert' }, 'stuck'],
  [{ search: 'late' }, 'done'],
  [{ queue: 'gpu', kind: 'JobSet' }, 'second'],
])('%j finds "%s"', (filter, found) => {
  expect(names(matching(JOBS, { search: '', kind: '', queue: '', ...filter }))).toBe(found);
});

test('rows keep their order, whatever order their jobs came in', () => {
  const fields = fc.record({
    state: fc.constantFrom(...STATES),
    gpus: fc.nat(2),
    position: fc.option(fc.nat(2), { nil: undefined }),
  });
  const property = fc.property(
    fc.array(fields),
    fc.constantFrom('state', '-gpus', 'queue', 'age'),
    (all, sort) => {
      const jobs = all.map((more, index) => job('same', { ...more, uid: String(index) }));
      expect(sorted(jobs.toReversed(), orderOf(sort))).toEqual(sorted(jobs, orderOf(sort)));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 50 });
});
