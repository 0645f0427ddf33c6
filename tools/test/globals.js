// What `@jest/globals` resolves to under runner.js. It is evaluated once for each test file.
export const { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, jest, test } =
  globalThis[Symbol.for('headway.jest-globals')];
