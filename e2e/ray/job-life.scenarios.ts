import { expect } from '@jest/globals';
import { RayCluster, RayJob } from '@headway-k8s/api';
import { Pod, Secret, Service } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { clusterSpec, sharedCluster, startJob, submitterTemplate } from './job.fixture.js';

const HTTP = { submissionMode: 'HTTPMode' };

export function life(world) {
  test.concurrent('in K8sJobMode it ends once Ray and the submitter both have', async () => {
    const metadata = { labels: { team: 'vision' }, annotations: { note: 'kept' } };
    const job = await startJob(world, { shutdownAfterJobFinishes: true }, metadata);
    const ray = await job.run();
    const dashboardURL = `${ray.cluster.name}-head-svc.${job.namespace}.svc.cluster.local:8265`;
    await job.has({ dashboardURL, rayClusterStatus: { state: 'ready' } });
    expect((await job.clusters())[0].metadata).toMatchObject({
      labels: {
        team: 'vision',
        'ray.io/originated-from-crd': 'RayJob',
        'ray.io/job-submission-mode': 'K8sJobMode',
      },
      annotations: { note: 'kept' },
    });
    expect((await job.submitterPod()).spec.containers[0]).toMatchObject({
      image: 'rayproject/ray:2.52.1',
      env: expect.arrayContaining([
        { name: 'RAY_DASHBOARD_ADDRESS', value: dashboardURL },
        { name: 'RAY_JOB_SUBMISSION_ID', value: ray.id },
      ]),
    });

    ray.says('SUCCEEDED');
    await job.becomes('Running', { jobStatus: 'SUCCEEDED' });
    await job.exitSubmitter(0);
    await job.becomes('Complete', {
      succeeded: 1,
      message: expect.stringContaining('Job finished successfully.'),
    });
    await job.losesCluster();
    expect(await job.submitter()).toBeDefined();
    expect(
      await world.operator('ray').metric('kuberay_job_deployment_status', {
        namespace: job.namespace,
        deployment_status: 'Complete',
      }),
    ).toBe(1);
  });

  virtualTest.concurrent(
    'a failed job is AppFailed though its submitter exits 0, and each retry has a new cluster',
    async () => {
      const job = await startJob(world, { backoffLimit: 2 });
      const clusters = new Set();
      for (const failed of [1, 2, 3]) {
        const ray = await job.run();
        clusters.add(ray.cluster.name);
        await eventually(async () => {
          const { spec } = await world.read(Service, { ...job.name, name: 'train-head-svc' });
          expect(spec.selector['ray.io/cluster']).toBe(ray.cluster.name);
        });
        ray.says('FAILED');
        await job.exitSubmitter(0);
        await job.has({ failed });
      }
      await job.becomes('Failed', { reason: 'AppFailed', failed: 3, succeeded: 0 });
      expect(clusters.size).toBe(3);
    },
  );

  test.concurrent('in HTTPMode what the spec says reaches Ray intact, once', async () => {
    const awkward = 'it\'s "$HOME" `id`\nnext';
    const job = await startJob(world, {
      ...HTTP,
      jobId: 'mine',
      runtimeEnvYAML: `env_vars:\r\n  A: ${JSON.stringify(awkward)}\r\n  DAY: 2030-01-01\r\n`,
      metadata: { awkward },
      entrypointNumCpus: 0.5,
      entrypointResources: '{"TPU": 2}',
    });
    const ray = await job.run();
    ray.says('SUCCEEDED');
    await job.becomes('Complete', { jobId: 'mine', rayJobInfo: { endTime: expect.any(String) } });
    expect(ray.submissions().map(({ body }) => body)).toEqual([
      {
        submission_id: 'mine',
        entrypoint: 'python train.py',
        runtime_env: { env_vars: { A: awkward, DAY: '2030-01-01' } },
        metadata: { awkward },
        entrypoint_num_cpus: 0.5,
        entrypoint_resources: { TPU: 2 },
      },
    ]);
    expect(await job.submitter()).toBeUndefined();
  });

  test.concurrent('in InteractiveMode it says what it waits for, and a wrong id can be corrected', async () => {
    const job = await startJob(world, { submissionMode: 'InteractiveMode' });
    await job.waitsFor('WaitingForJobId', 'spec.jobId');
    const ray = await job.ray();
    ray.set('right', 'PENDING');
    await job.edit({ jobId: 'wrong' });
    await job.waitsFor('RayJobNotFound', 'no job wrong');
    await job.edit({ jobId: 'right' });
    await job.waitsFor('RayJobPending', 'has not started');
    ray.set('right', 'STOPPED');
    await job.becomes('Complete', { jobId: 'right', jobStatus: 'STOPPED', succeeded: 0 });
    expect(ray.submissions()).toEqual([]);
  });

  virtualTest.concurrent(
    'while it waits for an id, it can be suspended and its deadline holds',
    async () => {
      const job = await startJob(world, {
        submissionMode: 'InteractiveMode',
        shutdownAfterJobFinishes: true,
      });
      await job.becomes('Waiting');
      await job.edit({ suspend: true });
      await job.becomes('Suspended');
      await job.edit({ suspend: false });
      await job.becomes('Waiting');
      await job.edit({ activeDeadlineSeconds: 1 });
      await job.failsWith('DeadlineExceeded', 'activeDeadlineSeconds');
    },
  );

  test.concurrent('one created suspended makes nothing, and a resume waits for the old Pods', async () => {
    const rayClusterSpec = clusterSpec({ worker: { stopAfter: 'forever' } });
    const job = await startJob(world, {
      suspend: true,
      shutdownAfterJobFinishes: true,
      rayClusterSpec,
    });
    await job.becomes('Suspended');
    expect(await job.clusters()).toEqual([]);
    await job.edit({ suspend: false });
    const first = await job.run();

    await job.edit({ suspend: true });
    await job.becomes('Suspending');
    await job.edit({ suspend: false });
    await job.waitsFor('PodsTerminating', `${first.cluster.name}-small-worker`);
    expect([await job.clusters(), await job.submitter()]).toEqual([[], undefined]);
    await job.scriptWorkers({ stopAfter: '0s' });
    await job.becomes('Running', { jobId: expect.not.stringMatching(first.id), failed: 0 });
    expect(await job.status()).not.toHaveProperty('jobStatus');
  });

  virtualTest.concurrent(
    'it waits for a selected cluster, by its live Pods, and never deletes it',
    async () => {
      const shared = await sharedCluster(world, { worker: {} });
      const spec = {
        ...HTTP,
        shutdownAfterJobFinishes: true,
        clusterSelector: { 'ray.io/cluster': 'typo' },
      };
      const job = await shared.start(spec);
      await job.waitsFor('RayClusterNotFound', 'typo does not exist');
      await job.scriptWorkers({ readyAfter: 'forever' });
      await eventually(async () =>
        expect((await world.read(RayCluster, shared.name)).status).toMatchObject({
          state: 'ready',
          availableWorkerReplicas: 1,
        }),
      );
      await eventually(async () =>
        expect((await world.read(RayCluster, shared.name)).status.readyWorkerReplicas ?? 0).toBe(0),
      );
      await job.edit({ clusterSelector: { 'ray.io/cluster': 'shared' } });
      await job.waitsFor('PodNotReady', 'shared-small-worker');
      await job.scriptWorkers({ readyAfter: '0s' });
      (await job.run()).says('SUCCEEDED');
      await job.becomes('Complete');
      await consistently(async () => expect(await job.clusters()).toHaveLength(1), 1000);
    },
  );

  test.concurrent('with token auth, Ray and the submitter get the token, and a lost Secret is named', async () => {
    const job = await startJob(world, {
      rayClusterSpec: clusterSpec({ authOptions: { mode: 'token' } }),
    });
    const ray = await job.run();
    const { data } = await world.read(Secret, ray.cluster);
    const expected = `Bearer ${atob(data.auth_token)}`;
    expect(ray.requests.at(-1).headers['x-ray-authorization']).toBe(expected);
    expect((await job.submitterPod()).spec.containers[0].env).toContainEqual({
      name: 'RAY_AUTH_TOKEN',
      valueFrom: { secretKeyRef: { name: ray.cluster.name, key: 'auth_token' } },
    });

    const authOptions = { secretName: 'gone' };
    ray.intercept(async ({ headers }) =>
      headers['x-ray-authorization'] === expected
        ? undefined
        : { status: 401, body: 'Unauthorized' },
    );
    await world.client.patch(RayCluster, ray.cluster, { spec: { authOptions } });
    await job.waitsFor('DashboardUnreachable', '401.*no Secret gone');
    await job.delete();
    await job.isGone();
    expect(world.operator('ray').log()).not.toContain(atob(data.auth_token));
  });

  virtualTest.concurrent("an edit to its cluster's status reaches its own", async () => {
    const job = await startJob(world, HTTP);
    const ray = await job.run();
    await world.client.patch(
      RayCluster,
      ray.cluster,
      { status: { reason: 'noted' } },
      { subresource: 'status' },
    );
    await job.has({ rayClusterStatus: { reason: 'noted' } });
  });

  virtualTest.concurrent('one that another controller manages is left alone', async () => {
    const job = await startJob(world, { managedBy: 'kueue.x-k8s.io/multikueue' });
    const { metadata } = await job.read();
    await consistently(async () => expect((await job.read()).metadata).toEqual(metadata));
  });

  const rule = (policy, ttlSeconds, condition = { jobStatus: 'SUCCEEDED' }) => ({
    policy,
    condition: { ...condition, ttlSeconds },
  });

  test.concurrent('deletion rules take the workers, then the cluster, then the RayJob', async () => {
    const deletionRules = [
      rule('DeleteWorkers', 0),
      rule('DeleteCluster', 3600),
      rule('DeleteSelf', 7200),
      rule('DeleteSelf', 0, { jobStatus: 'FAILED' }),
    ];
    const job = await startJob(world, {
      ...HTTP,
      rayClusterSpec: clusterSpec({ worker: {} }),
      deletionStrategy: { deletionRules },
    });
    (await job.run()).says('SUCCEEDED');
    await eventually(async () =>
      expect(await job.pods({ 'ray.io/node-type': 'worker' })).toEqual([]),
    );
    await job.headPod();
    const { endTime } = await job.status();
    const soon = Math.ceil((Date.now() - Date.parse(endTime)) / 1000) + 1;
    await job.edit({
      deletionStrategy: {
        deletionRules: [rule('DeleteCluster', soon), rule('DeleteSelf', soon + 3)],
      },
    });
    await job.losesCluster();
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(endTime) + soon * 1000);
    await job.isGone();
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(endTime) + (soon + 3) * 1000);
  });

  virtualTest.concurrent(
    'onFailure covers a stopped job, and a failure that Ray never saw',
    async () => {
      const deletionStrategy = {
        onSuccess: { policy: 'DeleteNone' },
        onFailure: { policy: 'DeleteCluster' },
      };
      const stopped = await startJob(world, { ...HTTP, deletionStrategy });
      const unsubmitted = await startJob(world, {
        deletionStrategy,
        submitterConfig: { backoffLimit: 0 },
        submitterPodTemplate: submitterTemplate({ runFor: '0s', exitCode: 137 }),
      });
      (await stopped.run()).says('STOPPED');
      await stopped.becomes('Complete');
      await unsubmitted.failsWith('SubmissionFailed', 'exit code 137.*Ray has no job');
      await Promise.all([stopped.losesCluster(), unsubmitted.losesCluster()]);
    },
  );

  virtualTest.concurrent('DeleteSelf works on a selected cluster', async () => {
    const shared = await sharedCluster(world);
    const job = await shared.start({
      ...HTTP,
      deletionStrategy: { deletionRules: [rule('DeleteSelf', 0)] },
    });
    (await job.run()).says('SUCCEEDED');
    await job.isGone();
    expect((await world.client.list(RayJob, job.name)).items).toEqual([]);
    expect((await world.client.list(Pod, job.name)).items).toHaveLength(1);
  });
}
