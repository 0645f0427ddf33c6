import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { cleanUp, expectRefusal, headway, root, start, write } from '../cli/headway.fixture.js';
import { chartValues } from '../harness/chart-values.js';
import { unprovedIncidents } from './incidents.js';
import { INCIDENTS, LOCAL_ONLY } from './plan.js';

afterAll(cleanUp);

write('good.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: good}\n');
const onlyProgram = (folder, name, script) => ({
  PATH: dirname(write(`${folder}/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 })),
  DOCKER_HOST: `unix://${write(`${folder}/not-a-socket`, '')}`,
});
const NO_DOCKER = onlyProgram('none', 'unrelated', '');
const NO_ENGINE = onlyProgram(
  'stopped',
  'docker',
  'echo "Cannot connect to the daemon" >&2; exit 1',
);
const NO_KIND = onlyProgram('no-kind', 'docker', '');

test.concurrent.each([
  ['run good.yaml --backend=k3s', NO_DOCKER, /k3s backend needs Docker.*ENOENT/],
  [
    'up --detach --state-dir=s --backend=kind',
    NO_ENGINE,
    /kind backend needs Docker.*Cannot connect/,
  ],
  ['run good.yaml --backend=kind', NO_KIND, /Cannot create a kind cluster: kind: .*ENOENT/],
  [
    'run good.yaml --backend=existing',
    { KUBECONFIG: '/not/to/be/used' },
    /needs a kubeconfig to be named/,
  ],
  [
    'run good.yaml --backend=k3s --kubeconfig=k',
    NO_DOCKER,
    /--kubeconfig needs the kind or existing/,
  ],
])('headway %s gives one line', (line, env, words) =>
  expectRefusal(headway(line.split(' '), { env }), words),
);

test.concurrent.each([
  ['--backend=k3s e2e/jobset/waits', /k3s backend needs Docker/],
  ['--backend docker', /--backend must be one of local, k3s, kind, existing/],
  ['--backend=existing', /needs --kubeconfig/],
  ['--backend=kind --images=ci', /--images needs --kubeconfig/],
  ['--backend=k3s --host-address=10.0.0.1', /--host-address cannot be used with the k3s backend/],
  ['--kubeconfig=', /--kubeconfig needs a value/],
])('npm test -- %s gives one line', (line, words) => {
  const args = [join(root, 'tools/test/main.mjs'), ...line.split(' ')];
  return expectRefusal(start(process.execPath, args, { env: NO_DOCKER, cwd: root }), words);
});

describe('the tests of the five incidents', () => {
  const proofs = Object.values(INCIDENTS).flat();
  function fullRun() {
    const files = new Map(proofs.map(({ file }) => [file, []]));
    for (const { file, words, count } of proofs) {
      files
        .get(file)
        .push(...Array.from({ length: count }, () => ({ fullName: words, status: 'passed' })));
    }
    return files;
  }
  const FILE = 'e2e/training/wake-ups.test.ts';

  test('are in no file that is kept to the local backend', () => {
    expect(Object.keys(INCIDENTS)).toHaveLength(5);
    expect(proofs.filter(({ file }) => LOCAL_ONLY.some((path) => file.startsWith(path)))).toEqual(
      [],
    );
  });

  test.each([
    ['all ran', () => undefined, true, 0],
    ['one was skipped', (files) => (files.get(FILE)[0].status = 'pending'), false, 1],
    ['one was renamed', (files) => (files.get(FILE)[0].fullName = 'other'), false, 1],
    ['a whole run lacks a file', (files) => files.delete(FILE), true, 2],
    ['a file was not asked for', (files) => files.delete(FILE), false, 0],
  ])('are checked: %s', (_, change, whole, complaints) => {
    const files = fullRun();
    change(files);
    expect(unprovedIncidents(files, { whole })).toHaveLength(complaints);
  });
});

test("an operator's arguments become its chart's values", () => {
  const config = write('config.yaml', 'apiVersion: v1\nkind: Configuration\nsize: 3\n');
  const args = ['--a=1s', '--on', '--config', config, '--feature-gates=X=true,Y=false', '--a=2s'];
  expect(chartValues(args)).toEqual({
    flags: { a: '2s', on: true },
    featureGates: { X: true, Y: false },
    config: { size: 3 },
  });
});
