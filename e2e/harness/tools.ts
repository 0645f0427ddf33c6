import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe } from '@jest/globals';

/** Where conda-forge has them. */
const PACKAGES: Record<string, string> = {
  helm: 'kubernetes-helm',
  actionlint: 'actionlint',
  jq: 'jq',
};
const CACHE = join(process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache'), 'headway');

/** A program from PATH, or else from conda-forge into the user's cache. */
export function findTool(name: string) {
  const onPath = spawnSync('sh', ['-c', 'command -v "$1"', 'sh', name], { encoding: 'utf8' });
  if (onPath.status === 0) return onPath.stdout.trim();
  const cached = join(CACHE, name, 'bin', name);
  if (!existsSync(cached) && PACKAGES[name]) {
    mkdirSync(CACHE, { recursive: true });
    // Two test files may want it at once, and neither must find half of it.
    const own = join(CACHE, `${name}.${process.pid}`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    const create = ['create', '--yes', '--quiet', '--prefix', own, ...channel, PACKAGES[name]];
    const { status } = spawnSync('micromamba', create, { stdio: 'ignore' });
    if (status === 0 && !existsSync(cached)) renameSync(own, join(CACHE, name));
    rmSync(own, { recursive: true, force: true });
  }
  return existsSync(cached) ? cached : undefined;
}

/** Tests that need a program. Without it they are skipped by name, but under CI they fail. */
export function describeWith(name: string, title: string, tests: (program: string) => void) {
  const program = findTool(name);
  if (program) return describe(title, () => tests(program));
  if (process.env['CI']) throw new Error(`${name} is not on PATH, and could not be installed`);
  describe.skip(`${title} (needs ${name})`, () => tests(name));
}
