import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { cachedFolder } from './cache.js';
import { locateBinaries } from './locate.js';
import { BINARY_NAMES, releases } from './sources.js';

let scratch;
beforeEach(() => {
  scratch = fs.mkdtempSync(join(tmpdir(), 'binaries-'));
});
afterEach(() => fs.rmSync(scratch, { recursive: true }));

function program(path, script = '') {
  fs.mkdirSync(dirname(join(scratch, path)), { recursive: true });
  fs.writeFileSync(join(scratch, path), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

(process.platform === 'linux' ? describe : describe.skip)('release downloads', () => {
  const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
  let server, fault, requests, fetchAll;

  beforeEach(async () => {
    const etcd = `etcd-v3.6.5-linux-${process.arch === 'x64' ? 'amd64' : process.arch}`;
    program(`${etcd}/etcd`, 'echo etcd');
    const archive = execFileSync('tar', ['-cz', '-C', scratch, etcd]);
    const sums = `${sha256('other')}  etcd-v3.6.5-windows.zip\n${sha256(archive)}  ${etcd}.tar.gz\n`;
    fault = () => false;
    requests = 0;
    server = createServer(({ url }, response) => {
      requests++;
      const name = basename(url);
      if (fault(name, response)) return;
      if (name.endsWith('.sha256')) response.end(sha256(basename(name, '.sha256')));
      else response.end({ SHA256SUMS: sums, [`${etcd}.tar.gz`]: archive }[name] ?? name);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const site = `http://127.0.0.1:${server.address().port}`;
    const source = releases({ kubernetes: site, etcd: site });
    fetchAll = () => cachedFolder({ cache: join(scratch, 'cache'), version: '1.34.3', source });
  });
  afterEach(() => {
    server.close().closeAllConnections();
  });

  test('are cached once, even by two starts at a time', async () => {
    const [folder, same] = await Promise.all([fetchAll(), fetchAll()]);
    expect(same).toBe(folder);
    expect(fs.readdirSync(dirname(folder))).toEqual([basename(folder)]);
    expect(execFileSync(join(folder, 'etcd'), { encoding: 'utf8' })).toBe('etcd\n');
    const before = requests;
    await fetchAll();
    expect(requests).toBe(before);
  });

  test.each([
    [
      'an altered program',
      'kubectl',
      (r) => r.end('altered'),
      /kubectl does not match its published checksum/,
    ],
    ['an archive with no checksum', 'SHA256SUMS', (r) => r.end(''), /tar.gz does not match/],
    ['a missing file', 'kube-scheduler', (r) => r.writeHead(404).end(), /kube-scheduler: HTTP 404/],
    [
      'a cut connection',
      'kubectl',
      (r) => r.write('half', () => r.destroy()),
      /kubectl: .*HEADWAY_BINARIES/,
    ],
  ])('leave nothing after %s, and work the next time', async (_, file, answer, message) => {
    fault = (name, response) => name === file && (answer(response), true);
    await expect(fetchAll()).rejects.toThrow(message);
    expect(fs.readdirSync(join(scratch, 'cache'))).toEqual([]);
    fault = () => false;
    expect(fs.readdirSync(await fetchAll()).sort()).toEqual([...BINARY_NAMES].sort());
  });

  test('repair a cache that has lost a program', async () => {
    fs.rmSync(join(await fetchAll(), 'kubectl'));
    expect(fs.readFileSync(join(await fetchAll(), 'kubectl'), 'utf8')).toBe('kubectl');
  });
});

describe('a folder that the user names', () => {
  const env = (more) => ({ PATH: join(scratch, 'path'), XDG_CACHE_HOME: scratch, ...more });
  beforeEach(() => {
    const install = BINARY_NAMES.map((name) => `cp "$0" "$5/bin/${name}"`).join('; ');
    program('path/mamba', `echo "$@" >"$0.args"; mkdir -p "$5/bin"; ${install}`);
  });

  test('is all that is used when it is complete', async () => {
    for (const name of BINARY_NAMES) program(`own/${name}`);
    const found = await locateBinaries({}, env({ HEADWAY_BINARIES: join(scratch, 'own') }));
    expect(new Set(Object.values(found).map((path) => dirname(path)))).toEqual(
      new Set([join(scratch, 'own')]),
    );
    expect(fs.existsSync(join(scratch, 'path/mamba.args'))).toBe(false);
  });

  test("is completed, at its own version, when it is envtest's", async () => {
    for (const name of ['etcd', 'kubectl']) program(`envtest/${name}`);
    program('envtest/kube-apiserver', 'echo Kubernetes v1.31.2');
    const found = await locateBinaries({}, env({ KUBEBUILDER_ASSETS: join(scratch, 'envtest') }));
    expect(found.etcd).toBe(join(scratch, 'envtest/etcd'));
    expect(found['kube-scheduler']).toContain('headway/kubernetes-1.31.2');
    expect(fs.readFileSync(join(scratch, 'path/mamba.args'), 'utf8')).toContain(
      '--override-channels --channel conda-forge kubernetes-server=1.31 ',
    );
  });

  test('is refused when it is the wrong one', async () => {
    await expect(locateBinaries({ binaries: scratch }, env())).rejects.toThrow(
      'has no kube-apiserver',
    );
  });
});
