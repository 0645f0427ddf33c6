import { patiently } from '../../e2e/harness/patiently.js';

/** Above the longest that one fault can last: a black-holed watch is given up after 75 s. */
export const PATIENCE_MS = 150_000;

/** The storm's own calls meet its faults too. */
export const persist = <T>(call: () => T | Promise<T>) => patiently(call, PATIENCE_MS);

/** Gives the first thing that `find` finds. */
export const until = <T>(what: string, find: () => T | Promise<T>) =>
  persist(async () => {
    const found = await find();
    if (!found) throw new Error(`gave up waiting until ${what}`);
    return found;
  });
