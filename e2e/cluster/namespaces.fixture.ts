import { spawnSync } from 'node:child_process';
import { describe } from '@jest/globals';

// Asked of the system, not of the code under test, so that a fault in ours skips nothing.
const trial = ['--user', '--map-root-user', '--net', '--mount', '--pid', '--fork', '--mount-proc'];
export const namespacesWork = spawnSync('unshare', [...trial, 'true']).status === 0;

export const whereNamespacesWork = namespacesWork ? describe : describe.skip;
