import { expect, test } from '@jest/globals';
import { create } from '../decision/plan.js';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { ApiError } from '../transport/api-error.js';
import { AcceptedCreates } from './accepted-creates.js';
import { sendAll } from './send-all.js';

test('a create goes alone, unless the last of its kind in its namespace was stored', async () => {
  const context = { acceptedCreates: new AcceptedCreates(), caches: { holding: () => [] } };
  /** Gives how many of twelve creates were sent. */
  async function sentIn(namespace, isRefused) {
    const refusal = new ApiError(403, { message: 'exceeded quota' });
    const client = {
      create: async (_, manifest) => (isRefused ? Promise.reject(refusal) : manifest),
    };
    const writes = [...'abcdefghijkl'].map((name) =>
      create(ConfigMap, { metadata: { name, namespace } }),
    );
    return (await sendAll(writes, undefined, { ...context, client })).length;
  }
  expect(await sentIn('a', true)).toBe(1);
  expect(await sentIn('a', false)).toBe(12);
  expect(await sentIn('b', true)).toBe(1);
  expect(await sentIn('a', true)).toBe(8);
  expect(await sentIn('a', true)).toBe(1);
});
