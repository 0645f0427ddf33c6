import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { lastDrawn, shellWord } from '@headway-k8s/inspect';
import { printable } from './text.js';

test.each([
  ['\x1b[31mred\x1b[0m', 'red'],
  ['\x1b]0;title\x07text', 'text'],
  ['two\n  lines', 'two lines'],
  ['  kept\tas it is, 日本語', '  kept\tas it is, 日本語'],
  ['back\bspace \u202eflip', 'back\ufffdspace \ufffdflip'],
])('%j prints as %j', (text, printed) => {
  expect(printable(text)).toBe(printed);
});

test('no control character is ever printed', () => {
  const unit = fc.constantFrom(...'\x1b\x9b\x9d\x07\x00\x7f\r\n[]0;mJP\\a');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => !/\p{Cc}/u.test(printable(text))),
    { seed: 1, numRuns: 2000 },
  );
});

test('a line that redraws itself shows its last state', () => {
  expect(['10%\r50%\r100%', 'from Windows\r', ''].map(lastDrawn)).toEqual([
    '100%',
    'from Windows',
    '',
  ]);
});

test.each(['/plain/path', "it's", 'a b', '$(echo no) `echo no` *', '', '~'])(
  '%j stays text in a shell',
  (text) => {
    expect(
      execFileSync('sh', ['-c', `printf '[%s]' ${shellWord(text)}`], { encoding: 'utf8' }),
    ).toBe(`[${text}]`);
  },
);
