// Each install builds a whole clone, so these are not in `npm test`: `npm run test:installs`.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { jobFileFor } from './jobs.fixture.js';
import {
  emptyFolder,
  loadTestcontainersIn,
  OPERATORS,
  root,
  run,
  SLOW,
} from '../packages/npm.fixture.js';

async function lastCommit() {
  const commit = (await run(root, ['git', 'rev-parse', 'HEAD'])).trim();
  return `git+${pathToFileURL(join(root, '.git')).href}#${commit}`;
}

test.each([
  ['into a project', [], 'node_modules/.bin'],
  ['globally', ['--global', '--install-links'], 'bin'],
])(
  'the last commit installs from git %s',
  async (_, flags, binFolder) => {
    const folder = emptyFolder();
    const source = await lastCommit();
    await run(folder, ['npm', 'install', ...flags, '--prefix', folder, source]);
    const bin = (name) => join(folder, binFolder, name);

    for (const name of OPERATORS.map((name) => `headway-${name}-operator`)) {
      expect(await run(folder, [bin(name), '--help'])).toContain(`Usage: ${name}`);
    }
    expect(await run(folder, [bin('kubectl-headway'), '--help'])).toContain('run');
    expect(existsSync(join(realpathSync(bin('headway')), '../../page/index.html'))).toBe(true);
    const args = ['run', '--pods=simulated', jobFileFor('jobset')];
    expect(await run(folder, [bin('headway'), ...args])).toContain('1 of 1 job succeeded');
    expect(await loadTestcontainersIn(dirname(realpathSync(bin('headway'))))).toBe(
      'function function\n',
    );
  },
  SLOW,
);

test(
  'a global install that would leave a dangling link is refused',
  async () => {
    const folder = emptyFolder();
    const install = ['npm', 'install', '--global', '--prefix', folder, await lastCommit()];
    await expect(run(folder, install)).rejects.toThrow('needs --install-links');
  },
  SLOW,
);
