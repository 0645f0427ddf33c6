import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { PyTorchJob } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import { useWorld } from '../harness/index.js';
import { machinePidOf, POD_MARK } from './pod-process.fixture.js';
import { stage } from './python-job.fixture.js';

const world = useWorld({ pods: 'process', simulatedRunFor: undefined, operators: ['training'] });

const MASTER = 'train-master-0';
const WORKER = 'train-worker-0';

/** Its progress is watched once both ranks are up, as importing torch is silent and can take long. */
async function train({ pause, loudRank }) {
  const staged = await stage(world, 'steady.py');
  const { namespace, template, reportsOf, until } = staged;
  const hostPath = join(world.cluster.privateDirectory, namespace);
  mkdirSync(hostPath);
  const env = [
    POD_MARK,
    { name: 'PAUSE', value: String(pause) },
    { name: 'LOUD_RANK', value: String(loudRank) },
  ];
  const replica = { replicas: 1, template: template('pytorch', 'python', { env, hostPath }) };
  replica.template.spec.terminationGracePeriodSeconds = 2;
  const name = { namespace, name: 'train' };
  await world.client.create(PyTorchJob, {
    metadata: { ...name, annotations: { 'headway.dev/stall-action': 'Retry' } },
    spec: { pytorchReplicaSpecs: { Master: replica, Worker: replica } },
  });
  const reaches = (step) =>
    until(async () => expect(await reportsOf([MASTER, WORKER][loudRank])).toContainEqual({ step }));
  await reaches(1);
  return {
    ...staged,
    reaches,
    pod: (pod) => world.read(Pod, { namespace, name: pod }),
    record: async () => stallRecordOf(await world.read(PyTorchJob, name)),
    watchProgress: (timeout) =>
      world.client.patch(PyTorchJob, name, {
        metadata: { annotations: { 'headway.dev/progress-timeout': timeout } },
      }),
    finish: () => writeFileSync(join(hostPath, 'finish'), ''),
  };
}

test('a job with one rank frozen is found stalled, is retried, and succeeds', async () => {
  const job = await train({ pause: 0.2, loudRank: 0 });
  await job.watchProgress('40s');
  const [frozen, [{ pid }]] = await Promise.all([job.pod(WORKER), job.reportsOf(WORKER)]);
  process.kill(machinePidOf(frozen, pid), 'SIGSTOP');

  await job.until(async () =>
    expect(await job.record()).toMatchObject({
      retries: 1,
      action: { take: 'Retry', reason: 'NoProgress' },
    }),
  );
  await job.until(async () =>
    expect((await job.pod(WORKER)).metadata.uid).not.toBe(frozen.metadata.uid),
  );
  job.finish();
  await job.succeeds(PyTorchJob, 'train');
  expect((await job.record()).retries).toBe(1);
});

test('a slow job of which one rank still logs is left alone', async () => {
  const job = await train({ pause: 6, loudRank: 1 });
  await job.watchProgress('10s');
  const before = await job.pod(MASTER);
  // The master is silent for four times the timeout.
  await job.reaches(8);
  job.finish();
  await job.succeeds(PyTorchJob, 'train');
  expect(await job.record()).toEqual({});
  expect((await job.pod(MASTER)).metadata.uid).toBe(before.metadata.uid);
});
