import { expect, test } from '@jest/globals';
import { indexBy } from '../decision/view.js';
import { Job, Node, Pod } from '../objects/built-in-kinds.js';
import { metadataOf } from '../objects/kind.js';
import { keyOf } from '../objects/object.js';
import { hasLabel } from '../objects/selectors.js';
import { viewOf } from './view-of.js';

const pod = (namespace, name, labels, nodeName) => ({
  kind: 'Pod',
  metadata: { namespace, name, labels, ownerReferences: [{ uid: name, controller: true }] },
  spec: { nodeName },
});
const OBJECTS = [
  pod('x', 'a', { job: 'j' }, 'n1'),
  pod('x', 'b', {}, 'n2'),
  pod('y', 'a', { job: 'j' }, 'n2'),
  { kind: 'Node', metadata: { name: 'n1' } },
  { apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', metadata: { namespace: 'x', name: 'a' } },
];
const keys = (objects) => [...objects].map(({ metadata }) => keyOf(metadata));

test.each([
  [{}, ['x/a', 'x/b', 'y/a']],
  [{ namespace: 'x' }, ['x/a', 'x/b']],
  [{ labels: { job: 'j' } }, ['x/a', 'y/a']],
  [{ namespace: 'x', fields: { 'spec.nodeName': 'n2' } }, ['x/b']],
  [{ controller: 'a' }, ['x/a', 'y/a']],
])('a list of %j finds %j', (query, found) => {
  expect(keys(viewOf(OBJECTS).list(Pod, query))).toEqual(found);
});

test('a get goes by group, namespace and name', () => {
  const view = viewOf(OBJECTS);
  expect(view.get(Pod, { namespace: 'y', name: 'a' })).toBe(OBJECTS[2]);
  expect(view.get(Pod, { namespace: 'y', name: 'b' })).toBeUndefined();
  expect(view.get(Job, { namespace: 'x', name: 'a' })).toBeUndefined();
  expect(view.get(Node, { namespace: 'x', name: 'n1' })).toBe(OBJECTS[3]);
  expect(view.get(metadataOf(Pod), { namespace: 'x', name: 'a' })).not.toHaveProperty('spec');
});

test('with `uses`, an index holds only what is watched, and an undeclared kind throws', () => {
  const view = viewOf(OBJECTS, { uses: [{ kind: Pod, watch: hasLabel('job') }] });
  const byNode = indexBy(Pod, ({ spec }) => [spec.nodeName]);
  expect(keys(view.bucket(byNode, 'n2'))).toEqual(['y/a']);
  expect(() => view.list(Node)).toThrow('not declared');
});

test('a read of an absent kind ends the decision', () => {
  const view = viewOf(OBJECTS, { notInstalled: [Job] });
  expect([view.notInstalled(Job)?.reason, view.notInstalled(Pod)]).toEqual([
    'CRDNotInstalled',
    undefined,
  ]);
  expect(() => view.list(Job)).toThrow('is not installed');
});

test('it gives the refusals and answers that it was given, and records timers and questions', () => {
  const refusals = { 'Pod/a': { code: 403 } };
  const view = viewOf([], { now: 5, refusals, poll: (answer) => ({ ok: true, answer }) });
  expect(['a', 'b'].map((name) => view.refusal(Pod, { name }))).toEqual([{ code: 403 }, undefined]);
  expect(view.poll({}, 'q')).toEqual({ ok: true, answer: 'q', askedAt: 5 });
  expect([view.reached(5), view.reached(6)]).toEqual([true, false]);
  expect([[...view.timers], view.questions]).toEqual([[6], ['q']]);
});
