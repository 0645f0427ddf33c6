import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import { eventually } from '@headway-k8s/testing';

export const root = fileURLToPath(new URL('../..', import.meta.url));
const bundle = join(root, 'packages/cli/dist/bin/headway.js');

const running = new Set();
export const scratch = mkdtempSync(join(tmpdir(), 'headway-cli-'));
export function cleanUp() {
  for (const child of running) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}

export function write(name, content, options = {}) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, options);
  return path;
}

export function start(command, args, { env = {}, cwd = scratch } = {}) {
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  running.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  return {
    child,
    ended: new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output }))),
    says: (words) => eventually(() => expect(output.stderr + output.stdout).toMatch(words), 90_000),
  };
}

export const headway = (args, options) => start(process.execPath, [bundle, ...args], options);

/** A refusal: exit code 1, and one line. */
export async function expectRefusal({ ended }, words) {
  const { code, stderr } = await ended;
  expect(stderr).toMatch(/^headway: .*\n$/);
  expect(stderr).toMatch(words);
  expect(code).toBe(1);
}

/** An environment in which `unshare` fails as it does in a default Docker container. */
export function withNamespacesRefused() {
  const script = '#!/bin/sh\necho "unshare: unshare failed: Operation not permitted" >&2\nexit 1\n';
  const unshare = write(
    `${mkdtempSync(join(scratch, 'path-')).slice(scratch.length)}/unshare`,
    script,
    { mode: 0o755 },
  );
  return { PATH: `${dirname(unshare)}:${process.env.PATH}` };
}

function processes() {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,args='], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+([^Z\s]\S*)\s+(.*)$/gm)].map(
    ([, pid, parent, , command]) => ({
      pid: Number(pid),
      parent: Number(parent),
      command,
    }),
  );
}

export function descendantsOf(pid, all = processes()) {
  return all
    .filter(({ parent }) => parent === pid)
    .flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

export function survivorsOf(family) {
  return processes().filter((now) =>
    family.some((then) => then.pid === now.pid && then.command === now.command),
  );
}
