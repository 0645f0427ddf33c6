import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { MUTATIONS } from './mutations.js';

const EDITS = MUTATIONS.flatMap(({ name, edits }) => edits.map((edit) => ({ name, ...edit })));

// `npm run simulate -- --mutations` shows that each is also caught.
test.each(EDITS)('"$name" still applies to $file', ({ file, from, to }) => {
  const source = readFileSync(new URL(`../../packages/${file}`, import.meta.url), 'utf8');
  expect(source).toContain(from);
  expect(to).not.toBe(from);
});
