// A local cluster plays the one that was there before us, and its Node a real one.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { crds, JobSet } from '@headway-k8s/api';
import { startCluster } from '@headway-k8s/cluster';
import {
  ConfigMap,
  CustomResourceDefinition,
  defineKind,
  Lease,
  Namespace,
  Node,
  Pod,
  PriorityClass,
  ServiceAccount,
} from '@headway-k8s/core';
import { cleanUp, headway, scratch, write } from '../cli/headway.fixture.js';
import { eventually, podScript, useWorld } from '../harness/index.js';

const world = useWorld({ nodes: [{ name: 'real' }] });
afterAll(cleanUp);

const v1 = (group, kind, namespaced = false) =>
  defineKind({ group, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced });
const DaemonSet = v1('apps', 'DaemonSet', true);
const INVENTORY = [
  ...[ConfigMap, CustomResourceDefinition, Lease, Namespace, Node, Pod, PriorityClass],
  v1('admissionregistration.k8s.io', 'MutatingWebhookConfiguration'),
  v1('admissionregistration.k8s.io', 'ValidatingWebhookConfiguration'),
  v1('rbac.authorization.k8s.io', 'ClusterRole'),
  v1('rbac.authorization.k8s.io', 'ClusterRoleBinding'),
];
async function inventory() {
  const lists = await Promise.all(INVENTORY.map((kind) => world.client.list(kind)));
  return lists.flatMap(({ items }) =>
    items.map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`),
  );
}

const containers = [{ name: 'main', image: 'image' }];
const HELD = { finalizers: ['test.headway.dev/hold'] };
const visit = (options = {}) =>
  startCluster({
    backend: 'existing',
    kubeconfig: world.cluster.kubeconfig,
    pods: 'simulated',
    ...options,
  });
const running = (name) =>
  eventually(async () => {
    const pod = await world.read(Pod, name);
    expect(pod.status.phase).toBe('Running');
    return pod;
  });
const agents = async () => (await world.client.list(Pod, { namespace: 'kube-system' })).items;

beforeAll(async () => {
  const labels = { app: 'agent' };
  const spec = {
    containers: [{ name: 'main', image: 'image' }],
    tolerations: [{ operator: 'Exists' }],
  };
  await eventually(() => world.read(ServiceAccount, { namespace: 'kube-system', name: 'default' }));
  await world.client.create(DaemonSet, {
    metadata: { namespace: 'kube-system', name: 'agent' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  await eventually(async () => running((await agents())[0].metadata));
});

test("our Pods go to the simulated Node, others' keep off it, and nothing is left", async () => {
  const before = await inventory();
  const guest = await visit({
    crds: crds(['jobset']),
    hostAddress: '127.0.0.2',
    nodes: [{ name: 'simulated' }],
  });
  try {
    const { client } = guest;
    const namespace = 'ours';
    await client.create(Namespace, { metadata: { name: namespace } });
    const metadata = {
      namespace,
      name: 'pod',
      ...HELD,
      annotations: podScript({ stopAfter: 'forever' }),
    };
    const spec = { containers, terminationGracePeriodSeconds: 600 };
    await eventually(() => client.create(Pod, { metadata, spec }));
    expect(await running(metadata)).toMatchObject({
      spec: { nodeName: 'simulated' },
      status: { podIP: expect.stringMatching(/^198\.18\./) },
    });

    const astray = { namespace, name: 'astray' };
    await client.create(Pod, {
      metadata: astray,
      spec: { containers, nodeSelector: { 'kubernetes.io/hostname': 'real' } },
    });
    const verdict = await eventually(
      async () =>
        (await world.read(Pod, astray)).status.conditions.find(
          ({ type }) => type === 'PodScheduled',
        ).status,
    );
    expect(verdict).toBe('False');

    const theirs = { namespace: 'default', name: 'theirs' };
    const nodeSelector = { 'kubernetes.io/hostname': 'simulated' };
    await world.client.create(Pod, {
      metadata: theirs,
      spec: { containers: [{ name: 'main', image: 'image' }], nodeSelector },
    });
    await eventually(async () =>
      expect((await world.read(Pod, theirs)).status.conditions[0].message).toContain(
        'untolerated taint',
      ),
    );
    await expect(client.delete(Pod, theirs)).rejects.toThrow("Pod theirs is someone else's");
    await expect(client.patch(Node, { name: 'real' }, {})).rejects.toThrow("someone else's");
    await world.client.delete(Pod, theirs);

    const places = (await agents()).map(({ spec, status }) => `${spec.nodeName} ${status.phase}`);
    expect(places.sort()).toEqual(['real Running', 'simulated Pending']);
    expect((await world.read(Node, { name: 'simulated' })).status.addresses).toBeUndefined();
    await expect(visit()).rejects.toThrow('another run is using it');

    await client.create(JobSet, { metadata: { namespace, name: 'held', ...HELD } });
    await client.create(ConfigMap, { metadata: { namespace: 'default', name: 'stray', ...HELD } });
    await client.create(PriorityClass, { metadata: { name: 'ours' }, value: 1 });
  } finally {
    await guest.stop();
  }
  expect(await inventory()).toEqual(before);
});

test('after kill -9 of `headway up`, nothing is left either', async () => {
  const before = await inventory();
  const flags = ['--backend=existing', '--operators=jobset', '--state-dir=visit'];
  const up = headway(['up', ...flags, '--kubeconfig', world.cluster.kubeconfig]);
  await up.says(`export KUBECONFIG=${world.cluster.kubeconfig}\n`);
  const manifest = { metadata: { namespace: 'default', name: 'empty' } };
  await expect(world.client.create(JobSet, manifest)).rejects.toThrow(
    'must have at least one item',
  );

  up.child.kill('SIGKILL');
  await eventually(async () => expect(await inventory()).toEqual(before));
  await eventually(() => expect(existsSync(join(scratch, 'visit/.headway-cluster'))).toBe(false));
});

test("a cluster with someone's JobSets is refused, and left as it was", async () => {
  const [crd] = crds(['jobset']);
  await world.client.create(CustomResourceDefinition, crd);
  const metadata = { namespace: 'default', name: 'theirs' };
  await eventually(() => world.client.create(JobSet, { metadata }));
  const before = await inventory();

  await expect(visit()).rejects.toThrow('has the CRD jobsets.jobset.x-k8s.io, with 1 object.');
  expect(await inventory()).toEqual(before);
  expect((await world.read(JobSet, metadata)).metadata.deletionTimestamp).toBeUndefined();

  await world.client.delete(CustomResourceDefinition, crd.metadata);
  await eventually(async () =>
    expect(await world.client.get(CustomResourceDefinition, crd.metadata)).toBeUndefined(),
  );
});

// Last, as the mock deletes nothing.
test('`headway run` drives kind, here a mock that hands out the local cluster', async () => {
  const mock = (name, script) => write(`mocks/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  mock('docker', '[ "$1" != network ] || echo "fc00::1 127.0.0.2 "');
  const kind = mock(
    'kind',
    'echo "$@" >>"$CALLS"; [ "$1" != create ] || /bin/cp "$GIVEN" "${4#--kubeconfig=}"',
  );
  const env = {
    PATH: dirname(kind),
    CALLS: join(scratch, 'calls'),
    GIVEN: world.cluster.kubeconfig,
  };
  const spec = { restartPolicy: 'Never', containers };
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'job' },
    spec: { template: { spec } },
  };

  const args = [
    'run',
    '--backend=kind',
    '--pods=simulated',
    write('job.json', JSON.stringify(job)),
  ];
  const { code, stdout, stderr } = await headway(args, { env }).ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('1 of 1 job succeeded');
  expect(stdout).not.toMatch(/\blogs?\b/);
  const { items } = await world.client.list(Pod, { namespace: 'default' });
  expect(items.map(({ spec }) => spec.nodeName)).toEqual(['node-1']);
  expect(readFileSync(env.CALLS, 'utf8')).toMatch(
    /^create (cluster --name=headway-\w+ --kubeconfig=\S+) --wait=3m\n(delete \1\n)+$/,
  );
});
