import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { serveUi } from './serve.js';

const pageFolder = mkdtempSync(join(tmpdir(), 'headway-ui-'));
const kubeconfig = join(pageFolder, 'config');
const contexts = [{ name: 'a', context: { cluster: 'a' } }];
const clusters = [{ name: 'a', cluster: { server: 'http://127.0.0.1:1' } }];
writeFileSync(kubeconfig, JSON.stringify({ 'current-context': 'a', contexts, clusters }));
writeFileSync(join(pageFolder, 'index.html'), 'the page');

const ending = new AbortController();
const serve = (options = {}) => serveUi({ pageFolder, kubeconfig, ...options }, ending.signal);
afterAll(() => {
  ending.abort();
  rmSync(pageFolder, { recursive: true });
});

test('each start has a key of its own, on loopback', async () => {
  const links = await Promise.all([serve(), serve()]);
  for (const link of links) expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#key=[\w-]{32}$/);
  expect(new URL(links[0]).hash).not.toBe(new URL(links[1]).hash);
});

test.each([
  [{ address: '127.0.0.2' }, '--address needs --token-header'],
  [{ tokenHeader: 'Authorization' }, 'sent only over https'],
  [{ tokenHeader: 'Authorization', prometheus: 'http://127.0.0.1:1' }, 'must be a Service'],
  [{ tokenHeader: 'Authorization', prometheus: 'http:127.0.0.1:1' }, 'must be a Service'],
])('%j is refused', (options, words) => expect(serve(options)).rejects.toThrow(words));

test('a port that is taken is named', async () => {
  const taken = createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  const { port } = taken.address();
  await expect(serve({ port })).rejects.toThrow(`address already in use 127.0.0.1:${port}`);
  taken.close();
});
