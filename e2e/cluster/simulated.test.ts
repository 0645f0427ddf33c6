import { statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startLocalCluster } from '@headway-k8s/cluster';
import { untilWebhooksApply } from '@headway-k8s/cluster/internal';
import {
  ConfigMap,
  defineKind,
  Job,
  Node,
  PersistentVolumeClaim,
  Pod,
  Secret,
  ServiceAccount,
} from '@headway-k8s/core';
import { CONFIGURATIONS } from '@headway-k8s/core/internal';
import { eventually } from '@headway-k8s/testing';
import { conditionOf, container, namespace, podsOn, PROTOCOLS } from './pods.fixture.js';

const Widget = defineKind({
  group: 'test.dev',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: true,
});
const widgetCrd = {
  metadata: { name: 'widgets.test.dev' },
  spec: {
    group: 'test.dev',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
    ],
  },
};

let cluster;
const pods = podsOn(() => cluster);
const script = (fields) => ({
  annotations: Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [`simulate.headway.dev/${name}`, value]),
  ),
});
const rescript = (name, fields) =>
  cluster.client.patch(Pod, { namespace, name }, { metadata: script(fields) });
const running = { phase: 'Running', containerStatuses: [{ ready: true }] };
const endedWith = (exitCode) => ({ containerStatuses: [{ state: { terminated: { exitCode } } }] });
const waitingFor = (reason, message = expect.any(String)) => ({
  containerStatuses: [{ state: { waiting: { reason, message } } }],
});
const gone = (name) => eventually(async () => expect(await pods.get(name)).toBeUndefined());
const reserved = (name) => ({
  node: { name, labels: { pool: name }, taints: [{ key: name, effect: 'NoSchedule' }] },
  spec: { nodeSelector: { pool: name }, tolerations: [{ key: name, operator: 'Exists' }] },
});

beforeAll(async () => {
  cluster = await startLocalCluster({
    pods: 'simulated',
    crds: [widgetCrd],
    simulatedRunFor: 'forever',
  });
});
afterAll(() => cluster?.stop());

describe('the control plane', () => {
  test('collects the children of a custom resource from the start', async () => {
    const { client } = cluster;
    const { apiVersion, kind, metadata } = await client.create(Widget, {
      metadata: { namespace, name: 'owner' },
    });
    const ownerReferences = [
      { apiVersion, kind, name: 'owner', uid: metadata.uid, blockOwnerDeletion: true },
    ];
    const child = await client.create(ConfigMap, {
      metadata: { namespace, name: 'child', ownerReferences },
    });
    await client.delete(Widget, metadata, { propagation: 'Foreground' });
    // Well short of the 30 s after which the collector would find the kind anyway.
    await eventually(
      async () => expect(await client.get(Widget, metadata)).toBeUndefined(),
      20_000,
    );
    expect(await client.get(ConfigMap, child.metadata)).toBeUndefined();
  });

  test('keeps credentials and etcd from other users', () => {
    const mode = (path) => statSync(path).mode & 0o777;
    expect(mode(cluster.kubeconfig)).toBe(0o600);
    expect(mode(`${cluster.stateDirectory}/.headway-cluster`)).toBe(0o700);
    expect(statSync(`${cluster.stateDirectory}/.headway-cluster/etcd:2379`).isSocket()).toBe(true);
  });

  test('holds a ServiceAccount to its permissions', async () => {
    const account = { namespace, name: 'powerless' };
    await cluster.client.create(ServiceAccount, { metadata: account });
    const flags = [
      '--kubeconfig',
      await cluster.kubeconfigFor(account),
      '--cache-dir',
      `${cluster.stateDirectory}/cache`,
    ];
    const program = cluster.spawn(cluster.kubectl, [...flags, 'get', 'secrets']);
    expect(await text(program.stderr)).toContain(
      'User "system:serviceaccount:default:powerless" cannot list',
    );
    expect(await program.exited).toBe(1);
  });
});

describe('a simulated Pod', () => {
  test.concurrent('runs until it is told to end, with the code that it is given', async () => {
    await pods.create('told');
    const pod = await pods.reaches('told', running);
    expect(pod.status.podIP).toMatch(/^10\.244\./);
    await rescript('told', { 'run-for': '0s', 'exit-code': '3' });
    const ended = await pods.reaches('told', { phase: 'Failed', ...endedWith(3) });
    expect(conditionOf(ended, 'Ready')).toMatchObject({ status: 'False', reason: 'PodFailed' });
  });

  test.concurrent('completes a Job whose command is a sleep', async () => {
    const spec = {
      restartPolicy: 'Never',
      containers: [container('main', { command: ['sleep'], args: ['1'] })],
    };
    const { metadata } = await cluster.client.create(Job, {
      metadata: { namespace, name: 'sleeper' },
      spec: { completions: 4, parallelism: 4, template: { spec } },
    });
    await eventually(async () =>
      expect((await cluster.client.get(Job, metadata)).status.succeeded).toBe(4),
    );
  });

  test.concurrent('restarts at once the first time, and then backs off', async () => {
    await pods.create(
      'crasher',
      { restartPolicy: 'OnFailure' },
      script({ 'run-for': '0s', 'exit-code': '1' }),
    );
    const { status } = await pods.reaches(
      'crasher',
      waitingFor('CrashLoopBackOff', expect.stringContaining('back-off 10s')),
    );
    expect(status).toMatchObject({
      phase: 'Running',
      containerStatuses: [{ restartCount: 1, lastState: { terminated: { exitCode: 1 } } }],
    });
    await pods.remove('crasher');
    await gone('crasher');
  });

  test.concurrent('stays stuck, and then unready, until its annotations change', async () => {
    await pods.create('stuck', {}, script({ stuck: 'ImagePullBackOff', 'ready-after': 'forever' }));
    await pods.reaches('stuck', { phase: 'Pending', ...waitingFor('ImagePullBackOff') });
    await rescript('stuck', { stuck: null });
    await pods.reaches('stuck', { phase: 'Running', containerStatuses: [{ ready: false }] });
    await rescript('stuck', { 'ready-after': '0s' });
    await pods.reaches('stuck', running);
  });

  test.concurrent('outlasts its grace period when it is slow to stop', async () => {
    await pods.create(
      'slow',
      { terminationGracePeriodSeconds: 1 },
      script({ 'stop-after': 'forever' }),
    );
    await pods.reaches('slow', running);
    await pods.remove('slow');
    await sleep(2500);
    expect((await pods.get('slow')).status.phase).toBe('Running');
    await rescript('slow', { 'stop-after': '0s' });
    await gone('slow');
  });

  test.concurrent('reports how it ended before a finalizer lets it go', async () => {
    await pods.create('held', {}, { finalizers: ['test.dev/hold'] });
    await pods.reaches('held', running);
    await pods.remove('held');
    await pods.reaches('held', { phase: 'Failed', ...endedWith(143) });
  });

  test.concurrent('shows a malformed script, before its start and after', async () => {
    await pods.create('typo', {}, script({ 'run-for': 'soon' }));
    await pods.reaches(
      'typo',
      waitingFor('CreateContainerConfigError', expect.stringContaining('run-for is "soon"')),
    );
    await rescript('typo', { 'run-for': null });
    expect((await pods.reaches('typo', running)).status.message).toBeUndefined();
    await rescript('typo', { exitcode: '1' });
    await pods.reaches('typo', {
      ...running,
      message: expect.stringContaining('exitcode is not one of'),
    });
  });

  test.concurrent('waits for a missing ConfigMap and a missing Secret', async () => {
    await pods.create('needy', {
      volumes: [{ name: 'settings', configMap: { name: 'late' } }],
      containers: [container('main', { envFrom: [{ secretRef: { name: 'late' } }] })],
    });
    await eventually(async () =>
      expect(await pods.warnings('needy')).toEqual([
        'FailedMount: MountVolume.SetUp failed for volume "settings" : configmap "late" not found',
      ]),
    );
    await cluster.client.create(ConfigMap, { metadata: { namespace, name: 'late' } });
    await pods.reaches(
      'needy',
      waitingFor('CreateContainerConfigError', 'secret "late" not found'),
    );
    await cluster.client.create(Secret, { metadata: { namespace, name: 'late' } });
    await pods.reaches('needy', running);
  });

  test.concurrent.each(PROTOCOLS)('refuses exec and port-forward over %s', async (name, env) => {
    const pod = name.toLowerCase();
    await pods.create(pod);
    await pods.reaches(pod, running);
    for (const args of [
      ['exec', pod, '--', 'true'],
      ['port-forward', pod, ':80'],
    ]) {
      const { kubectl } = cluster;
      const program = cluster.spawn(kubectl, [...pods.kubectlFlags(), ...args], { env });
      expect(await text(program.stderr)).toContain(`${args[0]} needs Pods that are processes`);
      expect(await program.exited).toBe(1);
    }
  });

  test.concurrent('fails at a deadline that is set while it runs', async () => {
    await pods.create('late');
    await pods.reaches('late', running);
    await cluster.client.patch(
      Pod,
      { namespace, name: 'late' },
      { spec: { activeDeadlineSeconds: 1 } },
    );
    await pods.reaches('late', { phase: 'Failed', reason: 'DeadlineExceeded' });
  });

  test.concurrent("obeys a readiness gate, and keeps others' conditions", async () => {
    await pods.create('gated', { readinessGates: [{ conditionType: 'test.dev/open' }] });
    expect(conditionOf(await pods.reaches('gated', running), 'Ready').status).toBe('False');
    const open = '{"status":{"conditions":[{"type":"test.dev/open","status":"True"}]}}';
    await pods.kubectl('patch', 'pod', 'gated', '--subresource=status', '-p', open);
    await eventually(async () =>
      expect(conditionOf(await pods.get('gated'), 'Ready').status).toBe('True'),
    );
    expect(conditionOf(await pods.get('gated'), 'test.dev/open')).toBeDefined();
  });

  test.concurrent('gets a volume for its claim, which goes with the claim', async () => {
    const claim = await cluster.client.create(PersistentVolumeClaim, {
      metadata: { namespace, name: 'data' },
      spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } },
    });
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    await pods.create('claimant', { volumes });
    await pods.reaches('claimant', running);
    expect(await pods.kubectl('get', 'pv', '-o=name')).toContain(claim.metadata.uid);
    await pods.remove('claimant');
    await cluster.client.delete(PersistentVolumeClaim, claim.metadata);
    await eventually(async () => expect(await pods.kubectl('get', 'pv', '-o=name')).toBe(''));
  });
});

describe('faults', () => {
  test('a lost Node says nothing of its Pods until it comes back', async () => {
    const { node, spec } = reserved('doomed');
    await cluster.addNode({ ...node, capacity: { 'example.com/tpu': '2' } });
    const stored = await cluster.client.get(Node, node);
    expect(stored.status.allocatable).toMatchObject({
      'example.com/tpu': '2',
      'nvidia.com/gpu': '8',
    });
    await pods.create('stranded', spec);
    expect((await pods.reaches('stranded', running)).spec.nodeName).toBe('doomed');

    await cluster.loseNode('doomed');
    await rescript('stranded', { 'run-for': '0s' });
    await sleep(1000);
    expect((await pods.get('stranded')).status).toMatchObject(running);
    await cluster.addNode(node);
    await pods.reaches('stranded', { phase: 'Failed', ...endedWith(255) });
    const { bootID } = (await cluster.client.get(Node, node)).status.nodeInfo;
    expect(bootID).not.toBe(stored.status.nodeInfo.bootID);
    await eventually(async () =>
      expect(await pods.warnings('doomed')).toEqual([
        `Rebooted: Node doomed has been rebooted, boot id: ${bootID}`,
      ]),
    );
  });

  test('a Pod that ends while the API server is down is reported afterwards', async () => {
    await pods.create('outage', {}, script({ 'run-for': '2s' }));
    await pods.reaches('outage', { startTime: expect.any(String) });
    await cluster.restartApiServer({ downForMs: 500 });
    await pods.reaches('outage', { phase: 'Succeeded' });
    await pods.create('after-outage');
    await pods.reaches('after-outage', running);
  });
});

test('a webhook applies, and stops applying, by the time that a later marker does', async () => {
  const { client } = cluster;
  const labels = { guarded: 'true' };
  const webhook = {
    name: 'absent.test.dev',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace: 'default', name: 'absent' } },
    objectSelector: { matchLabels: labels },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['*'] }],
  };
  const probe = () =>
    client.create(
      Secret,
      { metadata: { namespace: 'default', name: 'a', labels } },
      { dryRun: true },
    );
  for (const kind of [...CONFIGURATIONS, ...CONFIGURATIONS, ...CONFIGURATIONS]) {
    await client.create(kind, { metadata: { name: 'guard' }, webhooks: [webhook] });
    await untilWebhooksApply(client);
    await expect(probe()).rejects.toThrow(webhook.name);
    await client.delete(kind, { name: 'guard' });
    await untilWebhooksApply(client);
    await probe();
    expect((await client.list(kind)).items).toEqual([]);
  }
});
