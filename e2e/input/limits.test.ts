// Input that is past a limit or aims at another team, against operators with a small heap.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { ClusterQueue, crds, JobSet, LocalQueue, PyTorchJob, TFJob } from '@headway-k8s/api';
import { QueueLabel, RayCluster, RayJob, ResourceFlavor, Workload } from '@headway-k8s/api';
import { defineKind, Event, Job, publishedWaits } from '@headway-k8s/core';
import { eventually, podScript, shippedOperator, useWorld } from '../harness/index.js';
import { startJob } from '../ray/job.fixture.js';
import { confinement } from './confinement.scenarios.js';
import { typos } from './typos.scenarios.js';

const NAMES = ['jobset', 'training', 'ray', 'queue'] as const;
const HUGE = 2_000_000_000;
const Webhooks = defineKind({
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  namespaced: false,
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
});

const world = useWorld({
  crds: crds(),
  followsSubmitters: false,
  operators: NAMES.map((name) => ({
    ...shippedOperator(name),
    nodeFlags: ['--max-old-space-size=128'],
  })),
  args: {
    ray: ['--enable-webhooks=true', '--dashboard-poll-interval=300ms'],
  },
});

const template = ({ script = {}, ...more } = {}) => ({
  metadata: { annotations: podScript(script) },
  spec: {
    restartPolicy: 'Never',
    containers: [{ name: 'pytorch', image: 'image', resources: { requests: { cpu: '1m' } } }],
    ...more,
  },
});
const jobSet = (replicas, job = {}, pod = {}) => ({
  replicatedJobs: [
    { name: 'a', replicas, template: { spec: { ...job, template: template(pod) } } },
  ],
});
const pytorch = (replicas, pod = {}) => ({
  pytorchReplicaSpecs: { Worker: { replicas, template: template(pod) } },
});
const tensorflow = (replicas) => {
  const pod = { containers: [{ name: 'tensorflow', image: 'image' }] };
  return { tfReplicaSpecs: { Worker: { replicas, template: template(pod) } } };
};
const ray = (group, pod = {}) => ({
  headGroupSpec: { template: template(pod) },
  workerGroupSpecs: [{ groupName: 'a', replicas: 1, template: template(), ...group }],
});
const rayJob = (spec = {}) => ({
  entrypoint: 'run',
  submissionMode: 'HTTPMode',
  shutdownAfterJobFinishes: true,
  rayClusterSpec: ray({}),
  ...spec,
});
const podSets = (count, pod = {}) => ({
  queueName: 'queue',
  podSets: [{ name: 'main', count, template: template(pod) }],
});

const wide = { parallelism: HUGE, completions: HUGE };
const heavy = { hostname: 'a'.repeat(15_000) };
const containers = [{ name: 'pytorch', image: 'image', env: Array(2001).fill({ name: 'A' }) }];
const doubling = (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`;
const BOMB = ['a0: &a0 []', ...Array.from({ length: 40 }, doubling)].join('\n');
const TOO_WIDE = 'containers[0].env: has 2001 entries, and the limit is 2000';
const names = Array.from({ length: 257 }, (_, index) => [`example.com/a${index}`, 1]);

// prettier-ignore
const TOO_MUCH = [
  ['jobset-replicas', JobSet, jobSet(HUGE), '2000000000 Jobs, and the limit is 20000'],
  ['jobset-parallelism', JobSet, jobSet(1, wide), '2000000000 Pods, and the limit is 150000'],
  ['jobset-template', JobSet, jobSet(20_000, {}, heavy), 'the limit is 256 MiB'],
  ['training-replicas', PyTorchJob, pytorch(HUGE), '2000000000 replicas, and the limit is 20000'],
  ['training-peers', TFJob, tensorflow(10_000), 'the limit is 256 MiB'],
  ['ray-replicas', RayCluster, ray({ replicas: HUGE }), '2000000000 Pods, and the limit is 20000'],
  ['ray-least', RayCluster, ray({ minReplicas: HUGE }), '2000000000 Pods, and the limit is 20000'],
  ['ray-hosts', RayCluster, ray({ numOfHosts: HUGE }), '2000000000 Pods, and the limit is 20000'],
  ['rayjob-replicas', RayJob, rayJob({ rayClusterSpec: ray({ replicas: HUGE }) }), 'the limit is 20000'],
  ['rayjob-aliases', RayJob, rayJob({ runtimeEnvYAML: BOMB }), 'with its aliases written out'],
  ['training-width', PyTorchJob, pytorch(1, { containers }), TOO_WIDE],
  ['ray-width', RayCluster, ray({}, { containers }), TOO_WIDE],
  ['workload-width', Workload, podSets(1, { containers }), TOO_WIDE],
  ['workload-resources', Workload, podSets(1, { overhead: Object.fromEntries(names) }), 'the limit is 256'],
];

let namespace;
const submit = (kind, name, spec, labels = {}) =>
  world.client.create(kind, { metadata: { name, namespace, labels }, spec });
const read = (kind, name) => world.read(kind, { name, namespace });
const says = (kind, name, words) =>
  eventually(async () => {
    const object = await read(kind, name);
    expect(JSON.stringify([object.status, publishedWaits(object)])).toContain(words);
  });

/** As text, since `JSON.stringify` cannot go this deep. */
function submitNested(kind, name, specWith) {
  const manifest = { apiVersion: `${kind.group}/${kind.version}`, kind: kind.kind };
  const nested = '['.repeat(5000) + ']'.repeat(5000);
  const body = JSON.stringify({
    ...manifest,
    metadata: { name },
    spec: specWith({ deep: 'HERE' }),
  });
  const file = join(world.cluster.stateDirectory, `${name}.json`);
  writeFileSync(file, body.replace('"HERE"', nested));
  const path = `/apis/${manifest.apiVersion}/namespaces/${namespace}/${kind.plural}`;
  return world.kubectl('create', '--raw', path, '-f', file);
}
const NESTED = [
  ['nested-training', PyTorchJob, (pod) => pytorch(1, pod)],
  ['nested-workload', Workload, (pod) => podSets(1, pod)],
];

beforeAll(async () => {
  namespace = await world.namespace();
  const flavors = [{ name: 'any', resources: [{ name: 'cpu', nominalQuota: 1 }] }];
  await world.client.create(ResourceFlavor, { metadata: { name: 'any' } });
  await world.client.create(ClusterQueue, {
    metadata: { name: 'queue' },
    spec: { namespaceSelector: {}, resourceGroups: [{ coveredResources: ['cpu'], flavors }] },
  });
  await eventually(() => submit(LocalQueue, 'queue', { clusterQueue: 'queue' }));
});

describe('with webhooks', () => {
  typos(world);

  test.each(TOO_MUCH)('%s is refused', async (name, kind, spec, words) => {
    await expect(submit(kind, `refused-${name}`, spec)).rejects.toThrow(words);
  });

  test.each(NESTED)('%s is refused', async (name, kind, specWith) => {
    await expect(submitNested(kind, `refused-${name}`, specWith)).rejects.toThrow(
      /spec\.deep\S*: is nested more than 100 levels deep/,
    );
  });

  test.each(NAMES)(
    'the %s webhook refuses a body of 200 MiB before it has all come',
    async (name) => {
      const { webhooks } = await world.read(Webhooks, { name: `headway-${name}-operator` });
      const { url, caBundle } = webhooks[0].clientConfig;
      expect(new URL(url).hostname).toBe('127.0.0.1');
      const headers = { 'Content-Length': 200 * 2 ** 20 };
      const call = request(url, { method: 'POST', headers, ca: Buffer.from(caBundle, 'base64') });
      call.write(Buffer.alloc(9 * 2 ** 20, ' '));
      const [reply] = await once(call, 'response');
      expect([reply.statusCode, await text(reply)]).toEqual([
        400,
        'the request is larger than 8388608 bytes',
      ]);
      call.destroy();
    },
  );
});

describe('without validating webhooks', () => {
  confinement(world);

  beforeAll(async () => {
    for (const name of NAMES)
      await world.client.delete(Webhooks, { name: `headway-${name}-operator` });
    await eventually(() => submit(PyTorchJob, 'first-unchecked', pytorch(HUGE)));
  });

  test.concurrent.each(TOO_MUCH)('%s says what the limit is', async (name, kind, spec, words) => {
    await submit(kind, name, spec);
    await says(kind, name, words);
  });

  test.concurrent('a Workload of two billion Pods waits', async () => {
    await submit(Workload, 'huge', podSets(HUGE));
    await says(Workload, 'huge', '2M cpu');
  });

  test.concurrent.each(NESTED.slice(0, 1))('%s says that it is', async (name, kind, specWith) => {
    await submitNested(kind, name, specWith);
    await says(kind, name, 'nested more than 100 levels deep');
  });

  test.concurrent('a nested Workload is admitted like any other', async () => {
    const [name, kind, specWith] = NESTED[1];
    await submitNested(kind, name, specWith);
    await says(kind, name, 'QuotaReserved');
  });

  test.concurrent.each([
    ['grown-jobset', JobSet, jobSet, '"active":1'],
    ['grown-training', PyTorchJob, pytorch, '"active":1'],
    ['grown-ray', RayCluster, (replicas) => ray({ replicas }), '"readyWorkerReplicas":1'],
  ])('%s waits until the edit is taken back', async (name, kind, specOf, running) => {
    await submit(kind, name, specOf(1));
    await says(kind, name, running);
    await world.client.patch(kind, { name, namespace }, { spec: specOf(HUGE) });
    await says(kind, name, 'the limit is 20000');
    await world.client.patch(kind, { name, namespace }, { spec: specOf(1) });
    await eventually(async () => expect(publishedWaits(await read(kind, name))).toEqual([]));
    await says(kind, name, running);
  });

  test.concurrent('an oversized reply from a dashboard is a wait, which ends with it', async () => {
    const job = await startJob(world, { submissionMode: 'HTTPMode' });
    const head = await job.run();
    const body = 'a'.repeat(5 * 2 ** 20);
    head.intercept(async () => ({ status: 200, body }));
    await job.has({ message: expect.stringContaining('longer than 4194304 characters') });
    head.intercept();
    head.says('SUCCEEDED');
    await job.becomes('Complete');
  });
});

test("a tenant's Events and Jobs that would not fit in the heap are not kept whole", async () => {
  const tenant = await world.namespace();
  for (let index = 0; index < 70; index++) {
    // One such character doubles what V8 spends on the text.
    const message = `${index}€`.padEnd(1_000_000, '.');
    const metadata = { namespace: tenant, name: `large-${index}` };
    const involvedObject = { namespace: tenant };
    const containers = [{ name: 'main', image: 'image', args: [message] }];
    await Promise.all([
      world.client.create(Event, { metadata, involvedObject, type: 'Warning', message }),
      world.client.create(Job, {
        metadata,
        spec: { suspend: true, template: template({ containers }) },
      }),
    ]);
  }
  await eventually(async () =>
    expect(await world.operator('queue').metric('headway_cache_placeholders')).toBeGreaterThan(40),
  );
});

test('good jobs are then queued and run, by the processes that were started at first', async () => {
  const labels = { [QueueLabel.queueName]: 'queue' };
  const pod = { script: { runFor: '0s' } };
  await submit(JobSet, 'good-jobset', jobSet(1, {}, pod), labels);
  await submit(PyTorchJob, 'good-training', pytorch(1, pod), labels);
  await submit(RayCluster, 'good-ray', ray({}), labels);
  await says(JobSet, 'good-jobset', '"terminalState":"Completed"');
  await says(PyTorchJob, 'good-training', '"type":"Succeeded"');
  await says(RayCluster, 'good-ray', '"state":"ready"');

  for (const name of NAMES) {
    expect((await fetch(`${world.operator(name).process.healthUrl}/readyz`)).status).toBe(200);
    expect(world.operator(name).log()).not.toMatch(/OperatorError|cannot decide|call stack/);
  }
});

test('an operator that starts among those large objects gets ready', async () => {
  await world.operator('queue').restart();
  expect(await world.operator('queue').metric('headway_cache_placeholders')).toBeGreaterThan(40);
});
