import { expect } from '@jest/globals';
import { Pod } from '@headway-k8s/core';
import { hang } from '@headway-k8s/testing';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { clusterSpec, startJob } from './job.fixture.js';

/** Its worker never gets ready, so it stays in Initializing while its sidecar runs. */
export async function initializing(world, spec = {}) {
  const rayClusterSpec = clusterSpec({ worker: { readyAfter: 'forever' } });
  const job = await startJob(world, { submissionMode: 'SidecarMode', rayClusterSpec, ...spec });
  await job.headPod();
  expect(await job.status()).not.toHaveProperty('dashboardURL');
  return { job, ray: await job.ray() };
}

/** Ray gets the job and ends it, with no word of that until the sidecar has exited. */
function tellOnlyAfterExit(world, job, ray, verdict) {
  ray.intercept(async () => {
    const [head] = await job.pods({ 'ray.io/node-type': 'head' });
    const { status } = await world.read(Pod, head.metadata);
    if (status.containerStatuses.some(({ state }) => state.terminated)) ray.says(verdict);
  });
}

export function sidecar(world) {
  test.concurrent('one that exits non-zero after Ray failed the job gives AppFailed', async () => {
    const { job, ray } = await initializing(world);
    tellOnlyAfterExit(world, job, ray, 'FAILED');
    await job.exitSidecar(1);
    await job.becomes('Failed', { reason: 'AppFailed', jobStatus: 'FAILED', failed: 1 });
  });

  matrixTest.concurrent.each([
    ['does not know the job', undefined, 'Ray has no job'],
    ['is slow', hang, 'no answer within 4 s'],
    ['is broken', async () => ({ status: 503, body: 'no endpoints' }), '503: no endpoints'],
  ])(
    'one that exits non-zero gives SubmissionFailed if the dashboard %s',
    async (_, fault, cause) => {
      const { job, ray } = await initializing(world);
      ray.intercept(fault);
      await job.exitSidecar(7);
      await job.failsWith('SubmissionFailed', `exit code 7.*${cause}`);
    },
  );

  virtualTest.concurrent('one that runs, or has no head Pod yet, has not failed', async () => {
    const { job } = await initializing(world);
    const held = await startJob(world, {
      submissionMode: 'SidecarMode',
      rayClusterSpec: clusterSpec({ suspend: true }),
    });
    await held.waitsFor('RayClusterSuspended', 'is suspended');
    await consistently(async () => {
      for (const one of [job, held])
        expect((await one.status()).jobDeploymentStatus).toBe('Initializing');
    });
    expect(await held.pods({})).toEqual([]);
  });

  test.concurrent('one that exits 0 completes the job, once Ray says that it succeeded', async () => {
    const { job, ray } = await initializing(world, { shutdownAfterJobFinishes: true });
    tellOnlyAfterExit(world, job, ray, 'SUCCEEDED');
    await job.exitSidecar(0);
    await job.becomes('Complete', { jobStatus: 'SUCCEEDED', succeeded: 1, failed: 0 });
    await job.losesCluster();
  });

  virtualTest.concurrent(
    'one that exits 0 while the dashboard is silent does not hang the job',
    async () => {
      const { job, ray } = await initializing(world);
      await eventually(() => expect(ray.requests.length).toBeGreaterThan(2));
      ray.intercept(hang);
      await job.exitSidecar(0);
      await job.waitsFor('DashboardUnreachable', 'no answer');
      await job.failsWith('JobStatusCheckTimeoutExceeded', 'no answer');
    },
  );

  virtualTest.concurrent(
    'one that dies while Ray runs the job leaves the verdict to Ray',
    async () => {
      const { job, ray } = await initializing(world);
      ray.says('RUNNING');
      await job.exitSidecar(137);
      await job.waitsFor('SubmitterEnded', 'exit code 137.*still runs');
      ray.says('SUCCEEDED');
      await job.becomes('Complete', { jobStatus: 'SUCCEEDED' });
    },
  );

  virtualTest.concurrent(
    'its failure is retried, and cleaned up after the TTL, like any other',
    async () => {
      const spec = { backoffLimit: 1, shutdownAfterJobFinishes: true, ttlSecondsAfterFinished: 3 };
      const { job, ray } = await initializing(world, spec);
      await job.exitSidecar(1);
      await job.becomes('Initializing', {
        failed: 1,
        rayClusterName: expect.not.stringMatching(ray.cluster.name),
      });
      await job.headPod();
      await job.exitSidecar(1);
      const { endTime } = await job.becomes('Failed', { reason: 'SubmissionFailed', failed: 2 });
      await job.losesCluster();
      expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(endTime) + 3000);
      await eventually(async () =>
        expect(await job.events()).toContainEqual(
          expect.stringContaining('Attempt 1 failed, and another follows'),
        ),
      );
    },
  );

  virtualTest.concurrent(
    'the loss of its head fails the job, and no head submits it again',
    async () => {
      const job = await startJob(world, { submissionMode: 'SidecarMode' });
      await job.run();
      await world.client.delete(Pod, (await job.headPod()).metadata);
      await job.failsWith('AppFailed', 'head Pod');
      await eventually(async () => expect(await job.pods({})).toEqual([]));
      await consistently(async () => expect(await job.pods({})).toEqual([]), 1000);
    },
  );
}
