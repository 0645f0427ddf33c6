import { expect, test } from '@jest/globals';
import { csvOf, tableOf } from './rows.js';

const hours = {
  ...{ reserved: 200, running: 150, starting: 10, stalled: 30, stopping: 4, noPod: 6 },
  ...{ lostToFailure: 20, lostToPreemption: 5 },
};

test('what is wasted is all that did not run, and the runs that were lost', () => {
  const [, row] = tableOf({ by: 'queue', rows: [{ name: 'lab/main', ...hours }], total: hours });
  expect(row.join(' ')).toBe('lab/main 200 150 10.00 30.00 4.00 6.00 20.00 5.00 37.5%');
});

test.each(['queue', 'reason'])('by %s, a run lost from before the period wastes 100%%', (by) => {
  const total = { ...hours, lostToFailure: 900 };
  const [, ...rows] = tableOf({ by, rows: [{ name: 'a', ...total }], total });
  expect(rows.map((row) => row.at(-1))).toEqual(['100.0%', '100.0%']);
});

test.each([
  ['vision', 'vision'],
  ['=HYPERLINK("x",1)', `"'=HYPERLINK(""x"",1)"`],
  ['a\r\nb', 'a b'],
])('in CSV, the name %j stays one cell of text', (name, cell) => {
  expect(csvOf({ by: 'namespace', rows: [{ name, ...hours }] }).split('\n')).toEqual([
    'namespace,reserved,running,starting,stalled,stopping,noPod,lostToFailure,lostToPreemption',
    `${cell},200,150,10,30,4,6,20,5`,
    '',
  ]);
});
