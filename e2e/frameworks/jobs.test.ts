import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { JAXJob, PyTorchJob, XGBoostJob } from '@headway-k8s/api';
import { Pod, Service } from '@headway-k8s/core';
import { eventually, useWorld } from '../harness/index.js';
import { run } from '../harness/run.js';
import { machinePidOf, POD_MARK } from './pod-process.fixture.js';
import { PATIENCE_MS, programUrl, stage } from './python-job.fixture.js';

const world = useWorld({ pods: 'process', simulatedRunFor: undefined, operators: ['training'] });

test('an elastic PyTorchJob under torchrun survives the SIGKILL of a worker', async () => {
  const { namespace, template, reportsOf, until, succeeds } = await stage(world, 'elastic.py');
  const hostPath = join(world.cluster.privateDirectory, namespace);
  mkdirSync(hostPath);
  await world.client.create(PyTorchJob, {
    metadata: { namespace, name: 'elastic' },
    spec: {
      nprocPerNode: '1',
      elasticPolicy: {
        minReplicas: 2,
        maxReplicas: 3,
        maxRestarts: 10,
        // With the defaults, the survivors take 45 s to give up on a dead peer.
        rdzvConf: [
          { key: 'last_call_timeout', value: '3' },
          { key: 'keep_alive_interval', value: '1' },
        ],
      },
      pytorchReplicaSpecs: {
        Worker: {
          replicas: 3,
          template: template('pytorch', 'torchrun', { env: [POD_MARK], hostPath }),
        },
      },
    },
  });
  const workers = [0, 1, 2].map((index) => `elastic-worker-${index}`);
  const podOf = (name) => world.read(Pod, { namespace, name });
  const latest = () => Promise.all(workers.map(async (pod) => (await reportsOf(pod)).at(-1)));
  const allThreeTrain = (resumedPast: number) =>
    until(async () => {
      const reports = await latest();
      expect(reports.map((report) => report?.rank).sort()).toEqual([0, 1, 2]);
      for (const { size, total, resumedAt } of reports) {
        expect({ size, total }).toEqual({ size: 3, total: 6 });
        expect(resumedAt).toBeGreaterThan(resumedPast);
      }
      return reports;
    });

  const before = await allThreeTrain(-1);
  process.kill(machinePidOf(await podOf(workers[2]), before[2].torchrunPid), 'SIGKILL');
  await allThreeTrain(before[2].resumedAt);

  const statuses = await Promise.all(workers.map(async (name) => (await podOf(name)).status));
  expect(statuses.map(({ containerStatuses }) => containerStatuses[0])).toMatchObject([
    { restartCount: 0 },
    { restartCount: 0 },
    { restartCount: 1, lastState: { terminated: { exitCode: 137 } } },
  ]);

  writeFileSync(join(hostPath, 'finish'), '');
  await succeeds(PyTorchJob, 'elastic');
  const results = await latest();
  for (const result of results) {
    expect(result).toMatchObject({ finished: true, size: 3, weights: results[0].weights });
    expect(result.loss).toBeLessThan(1e-4);
  }
  expect(results[0].weights).toEqual([2, -3, 5].map((weight) => expect.closeTo(weight, 2)));
});

test('an XGBoostJob grows one model from the data of two processes', async () => {
  const { namespace, template, reportsOf, succeeds } = await stage(world, 'boost.py');
  const replica = { replicas: 1, template: template('xgboost', 'python') };
  await world.client.create(XGBoostJob, {
    metadata: { namespace, name: 'boost' },
    spec: { xgbReplicaSpecs: { Master: replica, Worker: replica } },
  });
  await succeeds(XGBoostJob, 'boost');

  const [[master], [worker]] = await Promise.all(
    ['boost-master-0', 'boost-worker-0'].map(reportsOf),
  );
  const predictions = [10, 20, 30, 40].map((value) => expect.closeTo(value, 1));
  const both = { version: expect.stringMatching(/^3\./), size: 2, total: 3, predictions };
  expect(master).toMatchObject({ ...both, rank: 0 });
  expect(worker).toMatchObject({ ...both, rank: 1, model: master.model });
});

test('a JAXJob fits one model from the gradients of two processes', async () => {
  const { namespace, template, reportsOf, succeeds } = await stage(world, 'descent.py');
  await world.client.create(JAXJob, {
    metadata: { namespace, name: 'descent' },
    spec: { jaxReplicaSpecs: { Worker: { replicas: 2, template: template('jax', 'python') } } },
  });
  await succeeds(JAXJob, 'descent');

  const weights = [2, -3].map((weight) => expect.closeTo(weight, 3));
  for (const rank of [0, 1]) {
    expect(await reportsOf(`descent-worker-${rank}`)).toEqual([
      { rank, size: 2, total: 3, weights },
    ]);
  }
});

test("Kubeflow's Python SDK creates a job, waits for it, reads its logs and deletes it", async () => {
  const namespace = await world.namespace();
  const program = fileURLToPath(programUrl('sdk_user.py'));
  const stdout = await run('python', [
    program,
    world.cluster.kubeconfig,
    namespace,
    String(PATIENCE_MS / 1000),
  ]);

  expect(JSON.parse(stdout.trim().split('\n').at(-1))).toEqual({
    listed: ['from-sdk'],
    succeeded: true,
    masters: ['from-sdk-master-0'],
    logs: {
      'from-sdk-master-0': expect.stringContaining('rank 0 of 2: total 3'),
      'from-sdk-worker-0': expect.stringContaining('rank 1 of 2: total 3'),
    },
    listedAfterDeletion: [],
  });
  await eventually(async () => {
    for (const kind of [PyTorchJob, Pod, Service]) {
      expect((await world.client.list(kind, { namespace })).items).toEqual([]);
    }
  });
});
