import { expect, test } from '@jest/globals';
import { parseDocuments } from '@headway-k8s/core/internal';
import { builtInSchema } from '../check/built-in-types.js';
import { conform } from '../check/conform.js';
import { serialise } from './output.js';

test.each([
  ['json', '{\n  "tolerationSeconds": 9007199254740993\n}\n'],
  ['yaml', 'tolerationSeconds: 9007199254740993\n'],
])('a long integer is read, checked and printed as %s with all of its digits', (format, text) => {
  const [{ value }] = parseDocuments(text, 'file');
  const checked = conform(builtInSchema('V1Toleration'), value);
  expect([checked.remarks, serialise(checked.value, format)]).toEqual([[], text]);
});
