import { expect, test } from '@jest/globals';
import { parseTarget } from './target.js';

test.each([[['job/a']], [['job', 'a']]])('%j names an object', (words) => {
  expect(parseTarget(...words)).toEqual({ kind: 'job', name: 'a' });
});

test.each([[['job']], [['job/']], [['/a']], [['job/a/b']], [['job/a', 'b']], [['job', '']]])(
  '%j does not',
  (words) => expect(() => parseTarget(...words)).toThrow('expected KIND/NAME'),
);
