import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import { afterEach, expect, jest, test } from '@jest/globals';
import { freePort } from './ports.js';

/** The highest port on the Fetch standard's list of bad ports. */
const LAST_REFUSED_BY_FETCH = 10_080;

afterEach(() => {
  jest.restoreAllMocks();
  syncBuiltinESMExports();
});

test('even the lowest port that is handed out can be fetched from', async () => {
  let draws = 0;
  jest.spyOn(crypto, 'randomInt').mockImplementation((min) => min + draws++);
  syncBuiltinESMExports();
  expect(await freePort()).toBeGreaterThan(LAST_REFUSED_BY_FETCH);
  expect(draws).toBeGreaterThan(0);
});
