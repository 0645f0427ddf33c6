import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { ConfigMap, Secret } from '@headway-k8s/core';
import { systemClock } from '@headway-k8s/core/internal';
import { connect, watchKind } from '@headway-k8s/core/runtime';
import { startTcpProxy } from '@headway-k8s/testing';
import { eventually, type World } from '../harness/index.js';
import { kubeconfigWith, scratchFile, serverOf, tokenFor } from './programs.js';

async function whoAmI(client) {
  const review = await client.request('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
  return review.status.userInfo.username;
}

export function connections(world: World) {
  async function throughProxy(scenario) {
    const proxy = await startTcpProxy(Number(serverOf(world).port));
    const client = await connect({
      kubeconfig: kubeconfigWith(world, { cluster: { server: `https://127.0.0.1:${proxy.port}` } }),
    });
    try {
      await scenario(client, proxy);
    } finally {
      client.close();
      proxy.close();
    }
  }

  test.concurrent('requests reuse one connection', () =>
    throughProxy(async (client, proxy) => {
      for (let index = 0; index < 20; index++)
        await client.get(ConfigMap, { namespace: 'default', name: 'absent' });
      expect(proxy.accepted).toBe(1);
    }));

  test.concurrent('a watch on a connection that has silently died is replaced, and misses nothing', () =>
    throughProxy(async (client, proxy) => {
      const namespace = await world.namespace();
      const add = (name) => world.client.create(ConfigMap, { metadata: { namespace, name } });
      const clock = {
        ...systemClock,
        after: (ms, callback) => systemClock.after(ms / 15, callback),
      };
      await Promise.all(Array.from({ length: 8 }, () => client.request('/version')));
      const cache = watchKind(client.with({ clock }), ConfigMap, { namespace, clock });
      try {
        await cache.synced;
        await add('before');
        await eventually(() => expect(cache.get({ namespace, name: 'before' })).toBeDefined());
        const accepted = proxy.accepted;
        proxy.blackHole();
        await add('after');
        // Trying each of the dead idle connections in turn would take longer than this.
        await eventually(
          () => expect(cache.get({ namespace, name: 'after' })).toBeDefined(),
          30_000,
        );
        expect(proxy.accepted).toBeGreaterThan(accepted);
      } finally {
        await cache.stop();
      }
    }));

  test.concurrent('a list of large objects comes compressed, in pages of fewer', async () => {
    const namespace = await world.namespace();
    const labels = { size: 'large' };
    const data = { text: 'x'.repeat(250_000) };
    const names = Array.from({ length: 18 }, (_, index) => `large-${10 + index}`);
    for (const name of names)
      await world.client.create(ConfigMap, { metadata: { namespace, name, labels }, data });

    for (const cached of [false, true]) {
      await eventually(async () => {
        const pages = [];
        const client = world.client.through((transport) => ({
          async send(request) {
            const response = await transport.send(request);
            const limit = /limit=(\d+)/.exec(request.path)[1];
            pages.push(`${limit} ${response.headers['content-encoding']}`);
            return response;
          },
        }));
        const call = { namespace, labels: { matchLabels: labels }, cached };
        const { items } = await client.list(ConfigMap, call, ({ metadata }) => metadata.name);
        expect([items, pages]).toEqual([
          names,
          ['500 gzip', '63 gzip', '8 gzip', '8 gzip', '8 gzip'],
        ]);
      });
    }
    for (const name of names) await world.client.delete(ConfigMap, { namespace, name });
  });

  test.concurrent('a token file is read again when the server stops taking the token', async () => {
    const tokenFile = scratchFile(world, 'token');
    const namespace = await world.namespace();
    const secret = await world.client.request(`/api/v1/namespaces/${namespace}/secrets`, {
      metadata: { name: 'anchor' },
    });
    const boundObjectRef = {
      apiVersion: 'v1',
      kind: 'Secret',
      name: 'anchor',
      uid: secret.metadata.uid,
    };
    const bound = await world.client.request(
      `/api/v1/namespaces/${namespace}/serviceaccounts/default/token`,
      { spec: { boundObjectRef } },
    );
    writeFileSync(tokenFile, `${bound.status.token}\n`);
    const client = await connect({ kubeconfig: kubeconfigWith(world, { user: { tokenFile } }) });
    expect(await whoAmI(client)).toBe(`system:serviceaccount:${namespace}:default`);

    writeFileSync(tokenFile, await tokenFor(world, 'default'));
    await world.client.delete(Secret, secret.metadata);
    // The server remembers a good token for ten seconds. No request may fail in between.
    let name;
    do name = await new Promise((resolve) => setTimeout(resolve, 250)).then(() => whoAmI(client));
    while (name.includes(namespace));
    expect(name).toBe('system:serviceaccount:default:default');
    client.close();
  });

  test.concurrent('an exec plugin runs once for many requests, is told its context, and runs again after a 401', async () => {
    const plugin = scratchFile(world, 'plugin.cjs');
    const runs = scratchFile(world, 'runs');
    const tokens = ['revoked', await tokenFor(world, 'default')];
    writeFileSync(runs, '');
    writeFileSync(
      plugin,
      `const fs = require('fs'), { apiVersion } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
       fs.appendFileSync(process.env.RUNS, '.');
       const token = process.argv[1 + fs.readFileSync(process.env.RUNS).length];
       console.log(JSON.stringify({ apiVersion, status: { token, expirationTimestamp: '2099-01-01T00:00:00Z' } }));`,
    );
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: process.execPath,
      args: [plugin, ...tokens],
      env: [{ name: 'RUNS', value: runs }],
    };
    const client = await connect({ kubeconfig: kubeconfigWith(world, { user: { exec } }) });
    const names = await Promise.all(Array.from({ length: 5 }, () => whoAmI(client)));
    expect([new Set(names), readFileSync(runs, 'utf8')]).toEqual([
      new Set(['system:serviceaccount:default:default']),
      '..',
    ]);
    client.close();
  });
}
