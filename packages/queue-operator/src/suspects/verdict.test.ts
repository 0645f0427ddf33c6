import { expect, test } from '@jest/globals';
import { timestamp } from '@headway-k8s/core';
import { withFailure } from './failures.js';
import { problemsOf } from './problems.js';
import { whySuspect } from './verdict.js';

/** A failure at this minute, whose job did well elsewhere from ten seconds later. */
const failure = (tenant, minute, more = {}) => ({
  job: { kind: 'Job', namespace: tenant, name: 'job', uid: `${tenant}-${minute}` },
  tenant,
  startedAt: timestamp(minute * 60_000 - 5000),
  failedAt: timestamp(minute * 60_000),
  retry: { node: 'other', startedAt: timestamp(minute * 60_000 + 10_000), didWell: true },
  ...more,
});
const inTurn = (tenants, moreOf = () => ({})) =>
  [...tenants].map((tenant, index) => failure(tenant, index + 1, moreOf(index)));
const atOnce = (tenants, witnesses) => [...tenants].map((one) => failure(one, 1, { witnesses }));
const sharedWith = (nodes) => (index) => ({ alsoOn: nodes[index] ? [nodes[index]] : [] });

test.each([
  ['three tenants', inTurn('abc'), true],
  ['two jobs each of two tenants', inTurn('abab'), true],
  ['two tenants', inTurn('ab'), false],
  ['one tenant', inTurn('aaaaaa'), false],
  ['one tenant and one flaky job', inTurn('aaaaab'), false],
  ['jobs that have not done well', inTurn('abcabc', () => ({ retry: { node: 'other' } })), false],
  [
    'Pods made before the others had recovered',
    inTurn('abcabc', () => ({ startedAt: timestamp(0) })),
    false,
  ],
  ['one moment, with no witness', atOnce('abcabc', []), false],
  ['one moment, with one tenant as witness', atOnce('abcabc', ['m']), false],
  ['one moment, with two witnesses', atOnce('abc', ['m', 'n']), true],
  ['hangs that all had the same other Node', inTurn('abcabc', sharedWith('xxxxxx')), false],
  ['such hangs, and one tenant alone', inTurn('abmm', sharedWith('xx')), false],
  ['hangs that had only this Node in common', inTurn('abcd', sharedWith('wxyz')), true],
])('the failures of %s', (_, failures, isSuspect) => {
  expect(whySuspect(failures, [], 2) !== undefined).toBe(isSuspect);
});

test('a problem needs a failure too, though not one whose job has run again', () => {
  const problems = [{ type: 'Condition', name: 'KernelDeadlock' }];
  expect(whySuspect([], problems, 2)).toBeUndefined();
  expect(whySuspect([failure('a', 1, { retry: undefined })], problems, 2)).toBeDefined();
});

test('only the listed conditions and taints are problems, each in its listed state', () => {
  const conditions = Object.entries({ A: 'True', B: 'False', C: 'False', D: 'True', E: 'True' });
  const node = {
    spec: { taints: [{ key: 'example.com/xid' }, { key: 'gpu' }] },
    status: { conditions: conditions.map(([type, status]) => ({ type, status })) },
  };
  const found = problemsOf(node, ['A', 'B', 'C=False', 'D=False', 'example.com/xid']);
  expect(found.map(({ name }) => name)).toEqual(['A', 'C=False', 'example.com/xid']);
});

const historyOf = (all) =>
  all.reduce((history, one) => ({ spec: { failures: withFailure(history, one) } }), { spec: {} });

test("one tenant's flood takes six places, and leaves its oldest time to do well", () => {
  const flood = Array.from({ length: 200 }, (_, at) => failure('m', at + 3, { retry: undefined }));
  const { failures } = historyOf([...inTurn('ab'), ...flood]).spec;
  expect(failures.map(({ job }) => job.uid).join(' ')).toBe(
    'a-1 b-2 m-3 m-4 m-5 m-200 m-201 m-202',
  );
});

test('a full history is left as it is by a failure that it has dropped', () => {
  const all = Array.from({ length: 100 }, (_, at) => failure(`t${at % 11}`, at + 1));
  const full = historyOf(all);
  expect(full.spec.failures).toHaveLength(32);
  const offered = historyOf([...all, ...all]);
  for (const one of all) expect(withFailure(offered, one)).toEqual(offered.spec.failures);
});

test('a failure that was dropped does not push out one that has since been dismissed', () => {
  const all = inTurn('aaaaaaa');
  const kept = historyOf(all).spec.failures;
  const dropped = all.filter((one) => !kept.includes(one));
  const failures = kept.map((one) => ({ ...one, dismissed: 'NodeDidWell' }));
  expect(dropped.map((one) => withFailure({ spec: { failures } }, one))).toEqual([failures]);
});
