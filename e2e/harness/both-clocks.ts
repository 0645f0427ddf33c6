// Declares one set of tests, of which some run on a real API server and the rest on the virtual clock.
import { afterEach, beforeEach, describe, test as jestTest } from '@jest/globals';
import { isLocal } from './backend.js';
import { useWorld } from './index.js';
import { VirtualWorld } from './virtual/world.js';
import type { World, WorldOptions } from './world.js';

/** Other backends are there to be tested, so they run every test. */
const IS_ALL_REAL = !isLocal || process.env['HEADWAY_TEST_CLOCK'] === 'real';
let isDeclaringVirtual = false;

/** Like Jest's `test`. `isVirtual` is asked for each row of a table, from `firstRow` on. */
function declarer(isVirtual: (row: number) => boolean, firstRow = 0) {
  const isDue = (row) => row >= firstRow && (isVirtual(row) && !IS_ALL_REAL) === isDeclaringVirtual;
  const variant = (real) => {
    // The clock is the whole process's, so virtual tests run in turn.
    const declare = () => (isDeclaringVirtual ? jestTest : real);
    const each = (table) => {
      const rows = table.filter((_, row) => isDue(row));
      return rows.length > 0 ? declare().each(rows) : () => undefined;
    };
    return Object.assign((...args) => isDue(0) && declare()(...args), { each });
  };
  return Object.assign(variant(jestTest), { concurrent: variant(jestTest.concurrent) });
}

/** Runs on the real API server. */
export const test = declarer(() => false);
/** The same, for a test that needs the local control plane. */
export const localTest = (...args) =>
  isDeclaringVirtual || (isLocal ? jestTest : jestTest.skip)(...args);
/** Runs on the virtual clock, in a cluster of its own. */
export const virtualTest = declarer(() => true);
/** The same, for a test that reaches into the virtual cluster, and so can run on no other. */
export const onlyVirtualTest = (...args) => isDeclaringVirtual && jestTest(...args);
/** The first row of its table runs on the real API server, and the others on the virtual clock. */
export const matrixTest = declarer((row) => row > 0);
/** The same, where the first row is a sample of the others. It is left out when they too are real. */
export const sampledTest = declarer((row) => row > 0, IS_ALL_REAL ? 1 : 0);

/** Calls `declareTests` once for each clock. It must declare them with this module's functions. */
export function onBothClocks(options: WorldOptions, declareTests: (world: World) => void) {
  describe('on a real API server', () => declareTests(useWorld(options)));
  if (IS_ALL_REAL) return;
  describe('on the virtual clock', () => {
    const world = new VirtualWorld();
    beforeEach(() => world.start(options));
    afterEach(() => world.stop());
    isDeclaringVirtual = true;
    declareTests(world);
    isDeclaringVirtual = false;
  });
}
