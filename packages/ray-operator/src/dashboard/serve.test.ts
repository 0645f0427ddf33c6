import { expect, test } from '@jest/globals';
import { readServe } from './serve-replies.js';
import { serveSource } from './serve.source.js';

const replyOf = (body) => ({ status: 200, text: JSON.stringify(body) });
const many = (count, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`a${at}`, value]));

test.each([
  [{ status: 503, text: 'secret' }, 'it answers 503'],
  [{ status: 200, text: '<html>secret' }, 'its answer does not describe Serve'],
  [
    replyOf({ applications: { secret: { status: 'a secret' } } }),
    'its answer does not describe Serve',
  ],
  [
    replyOf({ applications: many(1001, { status: 'RUNNING' }) }),
    'it has more than 1000 applications and deployments',
  ],
])('a bad reply is an error that quotes none of it', (reply, message) => {
  expect(() => readServe(reply)).toThrow(new Error(message));
});

test("only the proxy on the controller's node is the head's", () => {
  const proxies = { a: { status: 'HEALTHY' }, b: { status: 'DRAINING' } };
  const hasProxy = (node_id) =>
    readServe(replyOf({ applications: {}, proxies, controller_info: { node_id } })).hasHeadProxy;
  expect(['a', 'b', 'c', null].map(hasProxy)).toEqual([true, false, false, false]);
});

test('long messages are cut in the middle, to a size that a status can hold', () => {
  const message = `start${'😀'.repeat(9000)}cause`;
  const { applications } = readServe(
    replyOf({ applications: many(100, { status: 'UNHEALTHY', message }) }),
  );
  expect(JSON.stringify(applications).length).toBeLessThan(110_000);
  expect(applications.a0.message).toMatch(/^start.*\.\.\..*cause$/);
  expect(applications.a0.message.isWellFormed()).toBe(true);
});

test('an answer counts as of a config only if Ray had taken it before the question was sent', async () => {
  const source = serveSource({ intervalMs: 1, timeoutMs: 1 });
  const addressOf = (config) => ({ base: '', cluster: 'uid', clusterName: 'c', config });
  const empty = replyOf({ applications: {} });
  const send = (config, request = async () => empty) =>
    source.updateAction(addressOf(config), {}).run({ request });
  const has = async (config, meanwhile = () => undefined) =>
    (
      await source.ask(JSON.stringify(addressOf(config)), {
        request: async () => (await meanwhile(), empty),
      })
    ).hasConfig;

  expect(await has('v1', () => send('v1'))).toBe(false);
  expect([await has('v1'), await has('v2')]).toEqual([true, false]);
  await expect(send('v2', () => Promise.reject(new Error('timed out')))).rejects.toThrow(
    'timed out',
  );
  expect([await has('v1'), await has('v2')]).toEqual([false, false]);
});
