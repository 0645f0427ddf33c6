import { expect, test } from '@jest/globals';
import { Lease, Namespace, Pod } from '@headway-k8s/core';
import { installationOf } from '@headway-k8s/core/internal';
import { eventually, shippedOperator } from '../harness/index.js';
import { kubeconfigText } from '../harness/kubeconfig.js';

/** For a cluster whose Pods are processes. */
export function operatorInPod(cluster) {
  const { operator, script } = shippedOperator('queue');
  const namespace = 'operators';
  const flags = ['--webhook-bind-address=0', '--metrics-bind-address=0'];

  /** The Pod is told of no kubeconfig and no namespace. */
  async function start(name, more = [], container = {}) {
    const { client } = cluster();
    const args = [...flags, `--own-namespace=${namespace}`];
    const { serviceAccount, access } = await installationOf(operator, args, '');
    await client.apply(Namespace, { metadata: { name: namespace } }, { manager: 'test' });
    for (const { kind, manifest } of access)
      await client.apply(kind, manifest, { manager: 'test' });
    const main = {
      name: 'main',
      image: 'node',
      command: [process.execPath, script, ...flags, ...more],
      readinessProbe: { httpGet: { path: '/readyz', port: 8081 }, periodSeconds: 1 },
      ...container,
    };
    const spec = { serviceAccountName: serviceAccount.name, containers: [main] };
    return (await client.create(Pod, { metadata: { namespace, name }, spec })).metadata;
  }

  test.concurrent("uses its Pod's ServiceAccount and namespace", async () => {
    const { client } = cluster();
    const pod = await start('operator');
    await eventually(async () => {
      expect((await client.get(Pod, pod)).status.containerStatuses).toMatchObject([
        { ready: true },
      ]);
      expect((await client.list(Lease, { namespace: pod.namespace })).items).toMatchObject([
        {
          metadata: { name: 'c1f6bfd2.kueue.x-k8s.io' },
          spec: { holderIdentity: expect.stringMatching(/^operator_/) },
        },
      ]);
    });
    await client.delete(Pod, pod);
  });

  test.concurrent('prefers a ~/.kube/config to its ServiceAccount, as kubectl does', async () => {
    const { client } = cluster();
    const config = kubeconfigText({ server: 'https://127.0.0.1:1' });
    const write = 'mkdir -p ~/.kube && printf %s "$0" > ~/.kube/config && exec "$@"';
    const pod = await start('notebook', [], {
      command: ['sh', '-c', write, config, process.execPath, script, ...flags],
    });
    await eventually(async () => {
      const lines = [];
      for await (const line of client.lines(Pod, pod, 'log')) lines.push(line);
      expect(lines).toEqual([expect.stringContaining('the API server at https://127.0.0.1:1:')]);
    });
    await client.delete(Pod, pod);
  });

  test.concurrent('refuses a --context, which names nothing in a Pod', async () => {
    const { client } = cluster();
    const pod = await start('misled', ['--context=staging']);
    await eventually(async () => {
      const lines = [];
      for await (const line of client.lines(Pod, pod, 'log')) lines.push(line);
      expect(lines).toEqual([expect.stringContaining('no context named "staging"')]);
    });
    await client.delete(Pod, pod);
  });
}
