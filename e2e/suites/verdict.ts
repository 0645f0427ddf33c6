import { readFileSync } from 'node:fs';
import { expect } from '@jest/globals';
import type { Result } from './run.js';

const PAGE = new URL('../../docs/compatibility.md', import.meta.url);

/** Only the tests that `left` matches may fail or be skipped, and the page has the true count. */
export function expectAsDocumented(suite: string, results: Result[], left: RegExp[] = []) {
  const others = results.filter(({ outcome }) => outcome !== 'passed');
  expect(others.filter(({ name }) => !left.some((one) => one.test(name)))).toEqual([]);
  expect(left.filter((one) => !others.some(({ name }) => one.test(name)))).toEqual([]);

  const row = readFileSync(PAGE, 'utf8')
    .split('\n')
    .find((line) => line.split('|')[1]?.trim() === suite);
  expect(row).toContain(`| ${results.length - others.length} of ${results.length} `);
}
