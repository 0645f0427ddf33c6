import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { RayJob } from '@headway-k8s/api';
import { Job, Pod, timestamp } from '@headway-k8s/core';
import { hang } from '@headway-k8s/testing';
import { localTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, isLocal, shippedOperator } from '../harness/index.js';
import { initializing } from './job-sidecar.scenarios.js';
import { startJob } from './job.fixture.js';

/** Kubernetes 1.35 keeps a container's own `restartPolicy`. Without its gate 1.34 drops it, and earlier ones refuse it. */
async function fateOfRestartPolicy(world) {
  const metadata = { name: 'probe', namespace: await world.namespace() };
  const containers = [{ name: 'main', image: 'image', restartPolicy: 'OnFailure' }];
  return world.client.create(Pod, { metadata, spec: { containers } }, { dryRun: true }).then(
    ({ spec }) => (spec.containers[0].restartPolicy ? 'kept' : 'dropped'),
    () => 'refused',
  );
}

export function outages(world) {
  test('after kill -9, Ray is asked before any timer is believed, and nothing is submitted twice', async () => {
    const operator = world.operator('ray');
    const [finishing, late, interrupted, unwanted] = await Promise.all([
      startJob(world),
      startJob(world, { submissionMode: 'HTTPMode' }),
      startJob(world, {
        submissionMode: 'HTTPMode',
        suspend: true,
        shutdownAfterJobFinishes: true,
      }),
      startJob(world, { submissionMode: 'HTTPMode' }),
    ]);
    const rays = await Promise.all([finishing, late, unwanted].map((job) => job.run()));

    // This one's head takes the job, and is replaced before the operator has heard of that.
    await interrupted.edit({
      suspend: false,
      rayClusterSpec: {
        headGroupSpec: {
          template: {
            metadata: { annotations: { 'simulate.headway.dev/ready-after': 'forever' } },
          },
        },
      },
    });
    const cut = await interrupted.ray();
    cut.intercept((request) =>
      request.verb === 'submit' ? hang(request) : Promise.resolve(undefined),
    );
    await interrupted.scriptHead({ readyAfter: '0s' });
    await eventually(() => expect(cut.submissions()).not.toEqual([]));
    await operator.kill();
    const sent = cut.submissions().length;
    cut.intercept();
    await world.client.delete(Pod, (await interrupted.headPod()).metadata);

    rays.slice(0, 2).forEach((ray) => ray.says('SUCCEEDED'));
    await finishing.exitSubmitter(0);
    await late.edit({ activeDeadlineSeconds: 1 });
    await unwanted.delete();
    await eventually(async () =>
      expect((await world.read(Job, finishing.name)).status.completionTime).toBeDefined(),
    );
    await sleep(6000);
    await operator.start();

    await Promise.all(
      [finishing, late].map((job) =>
        job.becomes('Complete', { jobStatus: 'SUCCEEDED', failed: 0 }),
      ),
    );
    await interrupted.failsWith('AppFailed', 'restarted while the job was being submitted');
    expect(cut.submissions()).toHaveLength(sent);
    await unwanted.isGone();
    await rays[2].hasStopped();
  });

  localTest(
    'a new operator fails no job for a dashboard that only the last could reach',
    async () => {
      const operator = world.operator('ray');
      const [shutOut, broken] = await Promise.all(
        [1, 2].map(() => startJob(world, { submissionMode: 'HTTPMode' })),
      );
      const [ray, brokenRay] = await Promise.all([shutOut.run(), broken.run()]);
      const refuse = async () => ({ status: 403, body: 'RBAC: access denied' });
      brokenRay.intercept(refuse);
      await eventually(async () =>
        expect((await broken.read()).metadata.annotations).toHaveProperty([
          'ray.headway.dev/dashboard-outage',
        ]),
      );
      await operator.kill();
      ray.intercept(refuse);
      const status = { jobStatusCheckFailureStartTime: timestamp(Date.now() - 3_600_000) };
      await world.client.patch(RayJob, shutOut.name, { status }, { subresource: 'status' });

      const flags = ['--observe-only', `--namespace=${shutOut.namespace}`];
      const url = `--dashboard-url=${world.dashboard.url}`;
      const observer = await world.install(shippedOperator('ray'), [...flags, url], 'observer');
      await observer.start();
      await eventually(async () => {
        expect(observer.log()).toMatch(/would wait, as DashboardNeverReached: .*access denied/);
        expect(await observer.metric('headway_differing_objects', { kind: 'RayJob' })).toBe(1);
      });
      await observer.kill();

      await operator.start(['--status-check-timeout=1s']);
      await broken.failsWith('JobStatusCheckTimeoutExceeded', 'access denied');
      await shutOut.waitsFor('DashboardNeverReached', 'access denied.*NetworkPolicies');
      expect(await shutOut.status()).not.toHaveProperty('jobStatusCheckFailureStartTime');
      ray.says('SUCCEEDED');
      [ray, brokenRay].forEach((one) => one.intercept());
      await shutOut.becomes('Complete', { failed: 0 });
    },
  );

  virtualTest(
    'with one worker and no audit, hanging dashboards hold up no other job and no deadline',
    async () => {
      await world
        .operator('ray')
        .restart([
          '--reconcile-concurrency=1',
          '--audit-interval=0',
          '--dashboard-timeout=10m',
          '--delete-rayjob-after-finish',
        ]);
      const stuck = await Promise.all(
        [1, 2, 3].map(() => startJob(world, { submissionMode: 'HTTPMode' })),
      );
      for (const job of stuck) (await job.run()).intercept(hang);
      const job = await startJob(world, {
        submissionMode: 'HTTPMode',
        shutdownAfterJobFinishes: true,
      });
      (await job.run()).says('SUCCEEDED');
      await job.isGone();

      const { startTime } = await stuck[0].status();
      const seconds = Math.ceil((Date.now() - Date.parse(startTime)) / 1000) + 2;
      await stuck[0].edit({ activeDeadlineSeconds: seconds });
      const { endTime } = await stuck[0].failsWith('DeadlineExceeded', 'activeDeadlineSeconds');
      expect(Date.parse(endTime)).toBeGreaterThanOrEqual(Date.parse(startTime) + seconds * 1000);
    },
  );

  test('with SidecarSubmitterRestart, a sidecar has failed only at its restart limit', async () => {
    await world.operator('ray').restart(['--feature-gates=SidecarSubmitterRestart=true']);
    const fate = isLocal ? 'kept' : await fateOfRestartPolicy(world);
    if (fate === 'refused') {
      const refused = await startJob(world, { submissionMode: 'SidecarMode' });
      return eventually(async () =>
        expect(await refused.status()).toMatchObject({
          jobDeploymentStatus: 'ValidationFailed',
          message: expect.stringContaining('restartPolicy'),
        }),
      );
    }
    const { job } = await initializing(world);
    if (fate === 'dropped') {
      await job.exitSidecar(3);
      await job.failsWith('SubmissionFailed', 'exit code 3');
      return;
    }
    const restarts = async () =>
      (await job.headPod()).status.containerStatuses.find(
        ({ name }) => name === 'ray-job-submitter',
      ).restartCount;
    await job.exitSidecar(3);
    await eventually(async () => expect(await restarts()).toBe(1));
    await consistently(
      async () => expect((await job.status()).jobDeploymentStatus).toBe('Initializing'),
      1000,
    );
    await job.failsWith('SubmissionFailed', 'exit code 3.*after 2 restarts');
  });
}
