import { describe, expect } from '@jest/globals';
import { Pod } from '@headway-k8s/core';
import { localTest, onBothClocks } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { admission } from './admission.scenarios.js';
import { failures } from './failures.scenarios.js';
import { lifecycle } from './lifecycle.scenarios.js';
import { mpiScenarios } from './mpi.scenarios.js';
import { startJob, trainingCrds } from './scene.js';
import { withoutJobSetScenarios } from './train-job.scenarios.js';

onBothClocks({ operators: ['training'], crds: await trainingCrds() }, (world) => {
  describe('the life of a job', () => lifecycle(world));
  describe('failures', () => failures(world));
  // Training's own CRD has no `v2beta1`.
  if (!process.env['HEADWAY_UPSTREAM']) describe('an MPIJob of v2beta1', () => mpiScenarios(world));
  describe('a TrainJob without JobSet', () => withoutJobSetScenarios(world));
  if (world.isVirtual) return;
  describe('admission', () => admission(world));

  describe('outages', () => {
    localTest(
      'failures survive kill -9, those during it are seen, and none is counted twice',
      async () => {
        const operator = world.operator('training');
        const job = await startJob(world, 'JAXJob', {
          types: { Worker: 3 },
          restartPolicy: 'ExitCode',
          runPolicy: { backoffLimit: 4 },
        });
        await job.isRunning();
        const old = await job.pods();

        // This one is counted, and is still there when the operator comes back.
        await job.script('worker-0', { stopAfter: 'forever' });
        await world.client.delete(Pod, job.child('worker-0'));
        await eventually(async () => expect((await job.record()).failures).toBe(1));
        await operator.kill();
        await job.exit('worker-1', 137);
        await job.podThat('worker-1', 'Failed');
        await world.client.delete(Pod, job.child('worker-2'), { gracePeriodSeconds: 0 });
        await operator.start();

        await Promise.all([1, 2].map((index) => job.replacement(`worker-${index}`, old[index])));
        await job.script('worker-0', { stopAfter: '0s' });
        await job.replacement('worker-0', old[0]);
        await job.isRunning();
        await world.cluster.restartApiServer();
        await consistently(async () => expect((await job.record()).failures).toBe(3), 1000);
        await job.exit('worker-0', 137);
        await job.becomes('Failed', 'backoff limit of 4');
      },
    );
  });
});
