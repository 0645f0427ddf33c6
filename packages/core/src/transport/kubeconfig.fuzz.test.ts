import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { UserError } from '../input/user-error.js';
import { loadKubeconfig } from './kubeconfig.js';

const RUNS = { seed: 1, numRuns: Number(process.env['HEADWAY_FUZZ_RUNS'] ?? 300) };
const folder = mkdtempSync(join(tmpdir(), 'headway-kubeconfig-'));
const kubeconfig = join(folder, 'config');
afterAll(() => rmSync(folder, { recursive: true }));

const exec = { apiVersion: 'v1', command: './login', env: [{ name: 'A', value: 'a' }] };
const SAMPLE = {
  'current-context': 'here',
  contexts: [{ name: 'here', context: { cluster: 'local', user: 'me', namespace: 'team' } }],
  clusters: [{ name: 'local', cluster: { server: 'https://127.0.0.1:1' } }],
  users: [
    { name: 'me', user: { exec, 'client-key': 'key' } },
    { name: 'robot', user: { tokenFile: 'token' } },
  ],
};

const pathsIn = (value) =>
  Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, inner]) => [
    [key],
    ...pathsIn(inner).map((rest) => [key, ...rest]),
  ]);

function load(path, value) {
  const file = JSON.parse(JSON.stringify(SAMPLE));
  path.slice(0, -1).reduce((at, key) => at[key], file)[path.at(-1)] = value;
  writeFileSync(kubeconfig, JSON.stringify(file));
  return loadKubeconfig({ kubeconfig });
}

test('a kubeconfig with any one field spoilt is read, or refused in plain words', async () => {
  const odd = fc.constantFrom(undefined, null, 7, true, '', 'a', [], [null], {}, { toString: 1 });
  const property = fc.asyncProperty(
    fc.constantFrom(...pathsIn(SAMPLE)),
    fc.oneof({ weight: 4, arbitrary: odd }, fc.jsonValue({ maxDepth: 2 })),
    async (path, value) => {
      const config = await load(path, value).catch((error) => error);
      if (config.stack) {
        expect(config).toBeInstanceOf(UserError);
        expect(config.message).toContain(kubeconfig);
        expect(config.message).not.toMatch(/undefined|\[object|not a function|Cannot read/);
      } else {
        const { namespace = '' } = config;
        expect(typeof namespace).toBe('string');
      }
    },
  );
  await fc.assert(property, RUNS);
});

test.each([
  ['users.0.user.exec.env', 7, 'users[0].user.exec.env: '],
  ['users.0.user.exec.command', ['login'], 'users[0].user.exec.command: '],
  ['users.1.user.tokenFile', 7, 'users[1].user.tokenFile: '],
  ['contexts.0.context.namespace', 2030, 'contexts[0].context.namespace: '],
  ['contexts.0.context.user', 'you', 'has no user named "you"'],
  ['users.0.user.as-groups', 'admins', 'users[0].user.as-groups: '],
])('%s of %j is refused by name', async (path, value, words) => {
  await expect(load(path.split('.'), value)).rejects.toThrow(words);
});

test('the nulls that kubectl writes are read as nothing', async () => {
  const config = await load(['users', 0, 'user', 'exec', 'env'], null);
  expect(config.user.exec).toEqual({ apiVersion: 'v1', command: join(folder, 'login') });
});

test("a token-file is beside the kubeconfig, and another user's need not exist", async () => {
  const config = await load(['users', 0, 'user'], { 'token-file': 'own' });
  expect(config.user.tokenFile).toBe(join(folder, 'own'));
});
