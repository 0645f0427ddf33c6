import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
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
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    const create = ['create', '--yes', '--quiet', '--prefix', join(CACHE, name)];
    spawnSync('micromamba', [...create, ...channel, PACKAGES[name]], { stdio: 'ignore' });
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
