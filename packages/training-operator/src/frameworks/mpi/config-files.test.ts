import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { manifestContextOf } from '../../jobs.fixture.js';
import { configFiles } from './config-files.js';

const filesOf = (types, spec, running = []) =>
  configFiles(manifestContextOf('MPIJob', types, spec).job, running);
const sh = (script, ...args) =>
  execFileSync('/bin/sh', ['-c', script, 'script', ...args], { encoding: 'utf8' });

test('a launcher with a GPU is a host too, and only running workers are discovered', () => {
  const files = filesOf(
    { Launcher: { resources: { limits: { 'nvidia.com/gpu': 1 } } }, Worker: 3 },
    { slotsPerWorker: 2 },
    ['j-worker-2', 'j-worker-0'],
  );
  expect(files.hostfile).toBe(
    'j-launcher slots=2\nj-worker-0 slots=2\nj-worker-1 slots=2\nj-worker-2 slots=2\n',
  );
  expect(sh(files['discover_hosts.sh'])).toBe('j-launcher:2\nj-worker-0:2\nj-worker-2:2\n');
});

test('the remote shell hands kubectl the Pod, the container as plain text, and one command', () => {
  const script = filesOf({ Launcher: 1 }, { mainContainer: "a'; $(b)" })['kubexec.sh'].replace(
    '/opt/kube/kubectl',
    "printf '%s|'",
  );
  expect(sh(script, 'j-worker-0', 'orted', '-x', '"a b"')).toBe(
    'exec|j-worker-0|--container|a\'; $(b)|--|/bin/sh|-c|orted -x "a b"|',
  );
});
