import { expect, test } from '@jest/globals';
import { Pod, progressing, waiting } from '@headway-k8s/core';
import { rayJobKind } from '../kinds/ray-job.js';
import { Finalizer } from './finalizer.js';
import { managedElsewhere } from './managed-by.js';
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

const deletionTimestamp = '2030-01-01T00:00:00Z';
test.each([
  [{ finalizers: ['ours'] }, 'ManagedElsewhere'],
  [{ finalizers: ['theirs'], deletionTimestamp }, 'ManagedElsewhere'],
  [{ finalizers: ['ours'], deletionTimestamp }, undefined],
])('a job of another manager, with %j, is left alone as %p', (metadata, reason) => {
  const job = { metadata, spec: { managedBy: 'example.com/other' } };
  const finalizer = new Finalizer('ours');
  expect(managedElsewhere(rayJobKind, job, { finalizer })?.reason).toBe(reason);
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
