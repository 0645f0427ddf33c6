import { expect, test } from '@jest/globals';
import { Pod, progressing, waiting } from '@headway-k8s/core';
import { Finalizer } from './finalizer.js';
import { StatusDraft } from './status-draft.js';
import { combineSteps } from './step.js';

test.each([
  ['add', undefined, ['ours']],
  ['add', ['theirs'], ['theirs', 'ours']],
  ['add', ['ours'], undefined],
  ['remove', ['ours', 'theirs'], ['theirs']],
  ['remove', ['theirs'], undefined],
])('to %s a finalizer among %j writes %j', (verb, finalizers, expected) => {
  const writes = new Finalizer('ours')[verb](Pod, { metadata: { finalizers } });
  expect(writes.map(({ patch }) => patch.metadata.finalizers)).toEqual(expected ? [expected] : []);
});

test('steps keep all their writes, and the hold that has a reason', () => {
  const held = waiting('NameTaken', 'It is taken.');
  const all = combineSteps([{ writes: [1], held: progressing }, {}, { writes: [2], held }]);
  expect(all).toEqual({ writes: [1, 2], held });
});

test('a draft leaves the stored status as it is', () => {
  const job = { status: { conditions: [{ type: 'Running', status: 'True' }] } };
  const draft = new StatusDraft(job, 0);
  draft.fields.conditions[0].status = 'False';
  expect([draft.is('Running'), job.status.conditions[0].status]).toEqual([false, 'True']);
});
