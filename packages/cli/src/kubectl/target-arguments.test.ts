import { expect, test } from '@jest/globals';
import { parseTarget, parseTargets } from './target-arguments.js';

test.each([[['job/a']], [['job', 'a']]])('%j names an object', (words) => {
  expect(parseTarget(...words)).toEqual({ kind: 'job', name: 'a' });
});

test('a name alone leaves the kind to be found', () => {
  expect([parseTarget('train'), ...parseTargets(['train'])]).toEqual([
    { name: 'train' },
    { name: 'train' },
  ]);
});

test.each([[['']], [['job/']], [['/a']], [['job/a/b']], [['job/a', 'b']], [['job', '']]])(
  '%j does not',
  (words) => expect(() => parseTarget(...words)).toThrow('expected KIND/NAME'),
);

test.each([
  ['job/a cq/b', ['job a', 'cq b']],
  ['job a b', ['job a', 'job b']],
])('"%s" names several', (line, targets) => {
  expect(parseTargets(line.split(' ')).map(({ kind, name }) => `${kind} ${name}`)).toEqual(targets);
});

test.each(['', 'job/a b', 'job a job/b'])('"%s" does not', (line) => {
  expect(() => parseTargets(line.split(' '))).toThrow('expected KIND/NAME');
});
