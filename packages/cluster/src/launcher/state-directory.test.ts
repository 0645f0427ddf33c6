import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { kubeconfigText } from '../control-plane/kubeconfig.js';
import { StateDirectory } from './state-directory.js';
import { stopLocalCluster } from './stop.js';

let folder;
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'state-'));
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

function write(path, content) {
  fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
  fs.writeFileSync(join(folder, path), content);
}
const contents = () => fs.readdirSync(folder, { recursive: true }).sort();

async function published() {
  const state = await StateDirectory.claim(folder);
  write('.headway-cluster/admin', kubeconfigText(1, 'ca', { token: 'token' }));
  await state.publish(join(state.privateDirectory, 'admin'), process.execPath);
  return state;
}

test("clears what it made and keeps the user's files", async () => {
  for (const path of ['notes', 'bin/tool', 'logs/mine.log']) write(path, 'mine');
  const before = contents();
  const state = await published();
  expect(contents()).toEqual(expect.arrayContaining(['kubeconfig', 'bin/kubectl']));
  await state.clear();
  expect(contents()).toEqual(before);
});

test.each(['kubeconfig', 'bin/kubectl', '.headway-cluster/notes'])(
  "never replaces the user's own %s",
  async (path) => {
    write(path, 'mine');
    await expect(StateDirectory.claim(folder)).rejects.toThrow('was not made by Headway');
    await stopLocalCluster(folder);
    expect(fs.readFileSync(join(folder, path), 'utf8')).toBe('mine');
  },
);

test('keeps a kubeconfig that the user has put in the place of ours', async () => {
  const state = await published();
  write('kubeconfig', 'mine');
  await state.clear();
  expect(fs.readFileSync(state.kubeconfig, 'utf8')).toBe('mine');
});

test('only one of two concurrent starts gets the folder', async () => {
  const claims = await Promise.allSettled([1, 2].map(() => StateDirectory.claim(folder)));
  expect(claims.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  await expect(StateDirectory.claim(folder)).rejects.toThrow(
    `already running in ${folder} (process ${process.pid})`,
  );
});

test("takes over from a dead cluster, though its launcher's id is in use again", async () => {
  await published();
  write('.headway-cluster/owner', `${process.pid} at another time`);
  await StateDirectory.claim(folder);
  expect(contents()).toEqual(['.headway-cluster', '.headway-cluster/owner', 'bin', 'logs']);
});

test('says why a path cannot hold a cluster', async () => {
  write('file', '');
  await expect(StateDirectory.claim(join(folder, 'file'))).rejects.toThrow(
    /Cannot keep a cluster in .*not a directory/,
  );
});
