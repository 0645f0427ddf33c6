import { expect, test } from '@jest/globals';
import { progressing } from '../../decision/outcome.js';
import { patch, remove } from '../../decision/plan.js';
import { Job } from '../../objects/built-in-kinds.js';
import { describeDifferences, differencesIn } from './differences.js';
import { nextStep } from './next-step.js';

const job = { kind: 'Job', metadata: { name: 'a', namespace: 'n', uid: 'u' } };
const noting = (object, annotations) =>
  patch(Job, object, ({ metadata }) => Object.assign(metadata, { annotations }));
const stepsOf = (writesFor) => {
  const decide = (object) => ({ outcome: progressing, writes: writesFor(object) });
  return describeDifferences(
    differencesIn(nextStep({ kind: Job, decide }, job, undefined).writes, 'u', []),
  );
};
const afterNoting = (key) => (object) =>
  object.metadata.annotations ? [remove(Job, object)] : [noting(object, { [key]: '1' })];

test('a step that waits for our own record is seen, and one that waits for a real change is not', () => {
  expect(stepsOf(afterNoting('headway.dev/record'))).toBe('delete Job n/a');
  expect(stepsOf(afterNoting('theirs'))).toBe('update Job n/a: metadata.annotations.theirs');
});

test('books that are never in order do not hang it', () => {
  let count = 0;
  expect(stepsOf((object) => [noting(object, { 'headway.dev/n': String(count++) })])).toBe('');
});
