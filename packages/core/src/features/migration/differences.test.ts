import { expect, test } from '@jest/globals';
import { act, applyStatus, create, patch, patchStatus, remove } from '../../decision/plan.js';
import { Job, Pod } from '../../objects/built-in-kinds.js';
import { describeDifferences, differencesIn } from './differences.js';

const EARLIER = '2030-01-01T09:00:00Z';
const LATER = '2030-01-01T09:00:07Z';
const jobWith = (more = {}) => ({ kind: 'Job', metadata: { name: 'a', namespace: 'n' }, ...more });
const changes = (write) => differencesIn([write], 'u', ['hint']).map(({ detail }) => detail);
const holding = (truths: object, more = {}) => ({
  conditions: Object.entries(truths).map(([type, is]) => ({
    type,
    status: is ? 'True' : 'False',
    ...more,
  })),
});
const groups = (...pairs) => ({ groups: pairs.map(([name, ready]) => ({ name, ready })) });

test.each([
  [{ active: 1 }, { active: 2 }, ['status.active from 1 to 2']],
  [{}, { active: 0, names: [], phase: '' }, []],
  [{ cpu: '0', of: { hint: 1 } }, { cpu: undefined, of: { hint: { more: 2 } } }, []],
  [{ active: 1 }, { active: undefined }, ['status.active from 1 to null']],
  [{ startTime: EARLIER }, { startTime: LATER, endTime: LATER }, []],
  [{ message: 'theirs' }, { message: 'ours', observedGeneration: 2 }, []],
  [holding({ Ready: true }), holding({ Ready: true }, { reason: 'Ours', message: 'more' }), []],
  [holding({ A: true, B: false }), holding({ C: false, A: true }), []],
  [{}, holding({ 'headway.dev/Verdict': true }), []],
  [{}, holding({ Failed: true }), ['status.conditions.Failed from null to true']],
  [holding({ Ready: true }), holding({}), ['status.conditions.Ready from true to null']],
  [groups(['a', 1], ['b', 2]), groups(['b', 2], ['a', 1]), []],
  [groups(['a', 1], ['b', 2]), groups(['b', 3], ['a', 1]), ['status.groups.b.ready from 2 to 3']],
  [{ phase: 'Running' }, { phase: 'Failed' }, ['status.phase from "Running" to "Failed"']],
])('from the status %j to %j differs in %j', (status, fields, expected) => {
  expect(changes(patchStatus(Job, jobWith({ status }), fields))).toEqual(expected);
});

test("an apply is not taken to remove another manager's fields", () => {
  const job = jobWith({ status: { active: 1, ...holding({ Theirs: true, Ours: false }) } });
  expect(changes(applyStatus(Job, job, 'us', holding({ Ours: true })))).toEqual([
    'status.conditions.Ours from false to true',
  ]);
});

test.each([
  [{ metadata: { annotations: { 'ray.headway.dev/record': '{}' } } }, []],
  [{ metadata: { finalizers: ['x.io/a'] } }, ['metadata.finalizers.x.io/a from null to true']],
  [{ metadata: { labels: { 'notheadway.dev/a': 'b' } } }, ['metadata.labels.notheadway.dev/a']],
  [{ spec: { suspend: true } }, ['spec.suspend from null to true']],
  [
    { spec: { env: [{ name: 'KEY', value: 'secret' }] } },
    ['spec.env.KEY.name', 'spec.env.KEY.value'],
  ],
  [{ spec: { args: ['train', '--token=secret'] } }, ['spec.args.0', 'spec.args.1']],
])('the edit %j differs in %j', ({ metadata, spec }, expected) => {
  const edit = (draft) =>
    Object.assign(draft, { spec, metadata: { ...draft.metadata, ...metadata } });
  expect(changes(patch(Job, jobWith({ spec: {} }), edit))).toEqual(expected);
});

test('a body that was never read is not taken to differ', () => {
  const rewrite = (draft) => Object.assign(draft, { spec: { suspend: true } });
  expect(changes(patch(Job, jobWith(), rewrite))).toEqual([]);
});

test('a line has actions before fields, many objects of a kind as one, and an end', () => {
  const lineOf = (...writes) => describeDifferences(differencesIn(writes, 'u', []));
  const pods = ['x', 'y', 'z'].map((name) => create(Pod, { metadata: { name, namespace: 'n' } }));
  const status = patchStatus(Job, jobWith(), { a: 1, b: 2 });
  expect(
    lineOf(status, ...pods, remove(Job, jobWith()), act({ description: 'submit job 1' })),
  ).toBe(
    'create Pod n/x and 2 more; delete Job n/a; submit job 1; ' +
      'update the status of Job n/a: status.a from null to 1, status.b from null to 2',
  );
  const counts = Array.from({ length: 12 }, () => 1);
  expect(lineOf(patchStatus(Job, jobWith(), { counts }))).toMatch(
    /counts.9 from null to 1; and 2 more$/,
  );
});
