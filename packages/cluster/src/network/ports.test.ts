import { expect, jest, test } from '@jest/globals';

/** The highest on the Fetch standard's list of bad ports. */
const LAST_REFUSED_BY_FETCH = 10_080;

let draws = 0;
jest.unstable_mockModule('node:crypto', () => ({ randomInt: (least) => least + draws++ }));
const { freePort } = await import('./ports.js');

test('even the lowest port that is handed out can be fetched from', async () => {
  expect(await freePort()).toBeGreaterThan(LAST_REFUSED_BY_FETCH);
});
