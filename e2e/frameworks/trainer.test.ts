import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { DEFAULT_RUNTIMES, TrainJob } from '@headway-k8s/api';
import { eventually, useWorld } from '../harness/index.js';
import { PENDING } from '../harness/manifests.js';
import { run } from '../harness/run.js';
import { NODES, Team } from '../harness/team.js';
import { PATIENCE_MS, programUrl } from './python-job.fixture.js';

const world = useWorld({
  pods: 'process',
  simulatedRunFor: undefined,
  operators: ['training', 'jobset', 'queue'],
  nodes: NODES,
});

const RUNTIMES = fileURLToPath(
  new URL('../../packages/training-operator/runtimes', import.meta.url),
);

test("Kubeflow's SDK trains a PyTorch function on two nodes, through a queued TrainJob", async () => {
  await world.kubectl('apply', '--server-side', '--filename', RUNTIMES);
  const team = await Team.create(world, { reserved: 1 });
  // A user who has no right outside the namespace but those that the shipped file gives.
  const kubeconfig = await team.user('scientist', [
    { apiGroups: [TrainJob.group], resources: ['*'], verbs: ['get', 'list', 'create'] },
    { apiGroups: [''], resources: ['pods', 'pods/log'], verbs: ['get', 'list'] },
  ]);
  const program = fileURLToPath(programUrl('trainer_user.py'));
  const user = run('python', [program, kubeconfig, team.namespace, String(PATIENCE_MS / 1000)]);
  const submitted = eventually(
    () => world.read(TrainJob, { namespace: team.namespace, name: 'from-sdk' }),
    PATIENCE_MS,
  );
  const job = await Promise.race([submitted, user]);
  await team.workloadOf(job, PENDING);
  expect(await team.pods()).toEqual([]);
  await team.setQuota({ reserved: 2 });

  const weights = [2, -3].map((weight) => expect.closeTo(weight, 3));
  expect(JSON.parse((await user).trim().split('\n').at(-1))).toEqual({
    statuses: ['Running', 'Complete'],
    reports: [0, 1].map((rank) => ({ rank, size: 2, weights })),
    runtimes: DEFAULT_RUNTIMES.map(({ metadata }) => metadata.name).sort(),
    warnings: [],
  });
  await team.workloadOf(job, { Finished: 'True/Succeeded' });
});
