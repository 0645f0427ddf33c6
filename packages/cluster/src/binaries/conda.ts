import { basename } from 'node:path';
import { findProgram, runProgram } from '../host.js';
import type { BinarySource } from './binaries.js';

/** conda-forge, if there is a program on `searchPath` that installs from it. */
export function condaForge(searchPath: string | undefined): BinarySource | undefined {
  const installer = ['micromamba', 'mamba', 'conda']
    .map((name) => findProgram(name, searchPath))
    .find(Boolean);
  if (!installer) return undefined;

  return {
    name: `conda-forge, with ${basename(installer)}`,
    async fetch(version, scratch, signal) {
      // conda-forge does not build every patch release.
      const minor = version.split('.').slice(0, 2).join('.');
      const packages = [`kubernetes-server=${minor}`, `kubernetes-client=${minor}`, 'etcd'];
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      const create = ['create', '--yes', '--quiet', '--prefix', scratch];
      await runProgram(installer, [...create, ...channel, ...packages], { signal });
    },
  };
}
