import { mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { eventually } from '@headway-k8s/testing';
import { namespacesWork } from '../cluster/namespaces.fixture.js';
import {
  cleanUp,
  descendantsOf,
  expectRefusal,
  headway,
  scratch,
  survivorsOf,
  withNamespacesRefused,
  write,
} from './headway.fixture.js';

afterAll(cleanUp);

const endless = write(
  'endless.yaml',
  `apiVersion: v1
kind: Pod
metadata: {name: endless}
spec:
  containers:
    - {name: main, image: none, command: [sh, -c, 'trap "" TERM; setsid sleep 9999 & echo begun; wait']}
`,
);

async function runEndless(pods) {
  const temporary = mkdtempSync(join(scratch, 'tmp-'));
  const env = { TMPDIR: temporary, ...(pods === 'simulated' && withNamespacesRefused()) };
  const run = headway(['run', endless], { env });
  await run.says(pods === 'process' ? '| begun' : /Simulating them instead[^]*Pods: 1 running/);
  const family = descendantsOf(run.child.pid);
  const expected = ['kube-apiserver', ...(pods === 'process' ? ['sleep 9999'] : [])];
  for (const words of expected)
    expect(family.map(({ command }) => command).join()).toContain(words);
  const left = () => [...survivorsOf(family), ...readdirSync(temporary)];
  return {
    ...run,
    left,
    find: (pattern) => family.find(({ command }) => pattern.test(command)).pid,
  };
}

describe.each(namespacesWork ? ['process', 'simulated'] : ['simulated'])(
  'with %s Pods, nothing is left',
  (pods) => {
    test.concurrent('by the time that Ctrl-C has ended the command', async () => {
      const { child, ended, left } = await runEndless(pods);
      child.kill('SIGINT');
      expect((await ended).code).toBe(130);
      expect(left()).toEqual([]);
    });

    test.concurrent('after kill -9, even of a launcher whose supervisor is frozen', async () => {
      const { child, left, find } = await runEndless(pods);
      process.kill(find(/^\S*node .*supervisor.js$/), 'SIGSTOP');
      child.kill('SIGKILL');
      await eventually(() => expect(left()).toEqual([]));
    });
  },
);

test('a part of the control plane that dies ends the run, with its name', async () => {
  const run = await runEndless('simulated');
  process.kill(run.find(/^\S*kube-scheduler /), 'SIGKILL');
  await expectRefusal(run, /kube-scheduler ended with exit code 137/);
  expect(run.left()).toEqual([]);
});
