import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { shippedOperator, type World } from '../harness/index.js';
import { kubeconfigWith, runToEnd, scratchFile, serverOf, tokenFor } from './programs.js';

export function startUp(world: World) {
  const file = (text) => {
    const path = scratchFile(world, 'file');
    writeFileSync(path, text);
    return path;
  };
  const using = (changes) => ['--kubeconfig', kubeconfigWith(world, changes)];
  const noServers = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];

  test.concurrent.each(['jobset', 'queue'])('the %s operator has --help', async (name) => {
    expect(await runToEnd(shippedOperator(name).script, ['--help'])).toEqual({
      code: 0,
      stdout: expect.stringMatching(
        new RegExp(`^Usage: headway-${name}-operator.*--namespace`, 's'),
      ),
      stderr: '',
    });
  });

  test.concurrent('SIGTERM is handled while the API server has not yet answered', async () => {
    const silent = createServer();
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    const server = `https://127.0.0.1:${silent.address().port}`;
    const args = [shippedOperator('jobset').script, ...using({ cluster: { server } })];
    const child = spawn(process.execPath, args, { env: {}, stdio: 'ignore' });
    const [socket] = await once(silent, 'connection');
    child.kill('SIGTERM');
    const exit = await once(child, 'exit');
    socket.destroy();
    silent.close();
    expect(exit).toEqual([0, null]);
  });

  test.concurrent.each([
    ['an unknown flag', () => ['--namespce=a'], /unknown option '--namespce=a'/],
    ['a bad value', () => ['--audit-interval=soon'], /--audit-interval.*Expected a duration/],
    ['an unknown gate', () => ['--feature-gates=Warp=true'], /Warp/],
    ['a broken configuration file', () => ['--config', file('a: [1\nb: 2')], /file:2: /],
    ['no kubeconfig', () => [], /cannot read \/nonexistent\/.kube\/config/],
    [
      'a file that is no kubeconfig',
      () => ['--kubeconfig', file('hello')],
      /is not a valid kubeconfig/,
    ],
    ['an unknown context', () => [...using({}), '--context=other'], /no context named "other"/],
    [
      'an unreachable server',
      async () =>
        using({ cluster: { server: `https://127.0.0.1:${await world.cluster.freePort()}` } }),
      /cannot reach the API server at https:\/\/127.*ECONNREFUSED/,
    ],
    [
      'a wrong token',
      () => using({ user: { token: 'wrong' } }),
      /rejects the kubeconfig's credentials/,
    ],
    [
      'a missing plugin',
      () => using({ user: { exec: { command: 'no-such-plugin' } } }),
      /cannot get credentials.*no-such-plugin/,
    ],
    [
      'a missing permission',
      async () => using({ user: { token: await tokenFor(world, 'default') } }),
      /missing permission to get, list, watch.* jobsets.jobset.x-k8s.io/,
    ],
    [
      'a Lease that can never be made',
      () => [...using({}), ...noServers, '--webhook-bind-address=0', '--own-namespace=absent'],
      /cannot take the Lease absent\/.*namespaces "absent" not found/,
    ],
    [
      'a port in use',
      () => [...using({}), ...noServers, `--webhook-bind-address=${serverOf(world).host}`],
      /cannot serve webhooks.*EADDRINUSE/,
    ],
  ])('%s ends the start with one line', async (_name, args, words) => {
    const { code, stdout, stderr } = await runToEnd(shippedOperator('jobset').script, await args());
    expect(stderr).toMatch(words);
    expect([code, stdout, stderr.split('\n').length]).toEqual([1, '', 2]);
  });
}
