import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { kubeconfigText } from '../harness/kubeconfig.js';
import { emptyFolder, OPERATORS, root } from './npm.fixture.js';

const bundleOf = (name) =>
  join(root, `packages/${name}-operator/dist/bin/headway-${name}-operator.js`);

describe.each(OPERATORS)('the bundle of the %s operator', (name) => {
  const matches = (pattern) => readFileSync(bundleOf(name), 'utf8').match(pattern) ?? [];

  test('is ASCII, which V8 stores at one byte a character', () => {
    expect(matches(/\P{ASCII}.{0,40}/gu)).toEqual([]);
  });

  test('imports no module of Node whole', () => {
    expect(matches(/(?<=^import .*from .)[\w:/]+/gm)).toEqual(['node:module']);
  });

  test("holds neither the generated Kubernetes client nor that client's libraries", () => {
    expect(matches(/^\/\/ .*\/(client-node\/dist\/gen|node-fetch|js-yaml)\//gm)).toEqual([]);
  });
});

test("a bundle loads its SOCKS client when a kubeconfig's proxy needs it", async () => {
  const proxy = createServer().listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const address = `127.0.0.1:${proxy.address().port}`;
  const kubeconfig = join(emptyFolder(), 'config');
  const cluster = { server: `https://${address}`, 'proxy-url': `socks5://${address}` };
  writeFileSync(kubeconfig, kubeconfigText(cluster, { token: 'a' }));
  const operator = spawn(process.execPath, [bundleOf('training'), `--kubeconfig=${kubeconfig}`]);
  try {
    const greeting = once(proxy, 'connection').then(([socket]) => once(socket, 'data'));
    const [bytes] = await Promise.race([greeting, once(operator.stderr, 'data')]);
    // Version 5, with one way to log in: none.
    expect(String(bytes)).toBe('\x05\x01\x00');
  } finally {
    operator.kill('SIGKILL');
    proxy.close();
  }
});
