import { expect } from '@jest/globals';
import { RayCluster } from '@headway-k8s/api';
import { Job, Pod } from '@headway-k8s/core';
import { hang } from '@headway-k8s/testing';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, imposeQuota } from '../harness/index.js';
import { kindOf } from './cluster.fixture.js';
import { clusterSpec, sharedCluster, startJob, submitterTemplate } from './job.fixture.js';

const HTTP = { submissionMode: 'HTTPMode' };
const stays = (job, state, forMs?) =>
  consistently(async () => expect((await job.status()).jobDeploymentStatus).toBe(state), forMs);

export function beforeRunning(world) {
  test.concurrent('a Pod that cannot start is named with its cause, until the pre-running deadline', async () => {
    const job = await startJob(world, {
      rayClusterSpec: clusterSpec({ worker: { stuck: 'ImagePullBackOff' } }),
    });
    await job.waitsFor('ImagePullFailed', 'Pod train-.*-small-worker-.*ImagePullBackOff');
    await job.becomes('Initializing');
    await job.edit({ preRunningDeadlineSeconds: 1 });
    await job.failsWith('PreRunningDeadlineExceeded', 'preRunningDeadlineSeconds');
  });

  test.concurrent("a quota's refusal of the head, and of the submitter, shows until it is lifted", async () => {
    const namespace = await world.namespace();
    const liftFirst = await imposeQuota(world.client, namespace, { pods: '0' });
    const job = await startJob(world, {}, { namespace });
    await job.waitsFor('FailedCreateHeadPod', 'exceeded quota');
    await world.client.patch(
      kindOf('', 'ResourceQuota', 'resourcequotas'),
      { namespace, name: 'limit' },
      { spec: { hard: { pods: '1' } } },
    );
    await job.waitsFor('SubmitterNotRunning', 'exceeded quota');
    await liftFirst();
    await job.run();
  });

  virtualTest.concurrent('a submitter that never starts is named', async () => {
    const job = await startJob(world, {
      submitterPodTemplate: submitterTemplate({ stuck: 'ErrImagePull' }),
    });
    await job.waitsFor('ImagePullFailed', 'Pod train-.*ErrImagePull');
  });

  virtualTest.concurrent("someone else's Job of its name is named, and left alone", async () => {
    const name = { namespace: await world.namespace(), name: 'train' };
    await world.client.create(Job, {
      metadata: name,
      spec: { suspend: true, template: submitterTemplate() },
    });
    const job = await startJob(world, {}, name);
    await job.waitsFor('NameTaken', 'Job .*train already exists');
    await world.client.delete(Job, name);
    await job.run();
  });

  virtualTest.concurrent("its cluster's missing ServiceAccount is passed up", async () => {
    const rayClusterSpec = clusterSpec({ enableInTreeAutoscaling: true });
    rayClusterSpec.headGroupSpec.template.spec.serviceAccountName = 'nobody';
    const job = await startJob(world, { rayClusterSpec });
    await job.has({ message: expect.stringMatching('RayCluster train-.*ServiceAccount nobody') });
  });

  const withHead = (container) => {
    const rayClusterSpec = clusterSpec();
    Object.assign(rayClusterSpec.headGroupSpec.template.spec.containers[0], container);
    return { rayClusterSpec };
  };

  const MENDED = 'a bad %s ends in ValidationFailed, holds nothing, and runs once it is mended';
  async function isMended(field, spec) {
    const job = await startJob(world, spec);
    await job.becomes('ValidationFailed', {
      reason: 'ValidationFailed',
      message: expect.stringContaining(field),
    });
    await job.losesCluster();
    await stays(job, 'ValidationFailed', 600);
    const unset = Object.fromEntries(Object.keys(spec).map((key) => [key, null]));
    await job.edit({ ...unset, rayClusterSpec: { ...clusterSpec(), upgradeStrategy: null } });
    await job.becomes('Running');
  }

  matrixTest.concurrent.each([
    ['spec.submissionMode', { submissionMode: 'HttpMode' }],
    ['spec.runtimeEnvYAML', { runtimeEnvYAML: 'pip: [' }],
    [
      'spec.metadata',
      { metadata: { a: 'b' }, rayClusterSpec: clusterSpec({ rayVersion: '2.5.0' }) },
    ],
    [
      'spec.rayClusterSpec.upgradeStrategy.type',
      { rayClusterSpec: clusterSpec({ upgradeStrategy: { type: 'Recreate' } }) },
    ],
    [
      'spec.rayClusterSpec.headGroupSpec.template.spec.containers[0].ports',
      withHead({ ports: [{ name: 'gcs', containerPort: 6379 }] }),
    ],
  ])(MENDED, isMended);

  // Only the API server finds these.
  test.concurrent.each([
    ['spec.containers[0].imagePullPolicy', withHead({ imagePullPolicy: 'Sometimes' })],
    [
      'spec.template.spec.containers[0].name',
      { submitterPodTemplate: submitterTemplate({}, { name: 'No_Good' }) },
    ],
  ])(MENDED, isMended);
}

export function whileRunning(world) {
  virtualTest.concurrent(
    'an invalid edit costs a running attempt nothing, and its cluster is still removed',
    async () => {
      const job = await startJob(world, { ...HTTP, shutdownAfterJobFinishes: true });
      const ray = await job.run();
      await job.edit({ ttlSecondsAfterFinished: -1, submissionMode: 'Other' });
      await job.waitsFor('InvalidRayJobSpec', 'spec.ttlSecondsAfterFinished');
      ray.says('SUCCEEDED');
      await job.becomes('Complete');
      await job.losesCluster();
    },
  );

  virtualTest.concurrent(
    'a deleted submitter is replaced by one that only follows the job',
    async () => {
      const job = await startJob(world);
      const ray = await job.run();
      const scriptOf = async () => (await job.submitter()).spec.template.spec.containers[0].args[0];
      expect(await scriptOf()).toContain('ray job submit');
      await world.client.delete(Job, job.name);
      await eventually(async () => expect(await scriptOf()).not.toContain('ray job submit'));
      ray.says('SUCCEEDED');
      await job.becomes('Complete', {
        reason: 'JobDeploymentStatusTransitionGracePeriodExceeded',
        succeeded: 1,
      });
    },
  );

  virtualTest.concurrent('a submitter that dies under a running job is no failure', async () => {
    const job = await startJob(world, { submitterConfig: { backoffLimit: 0 } });
    const ray = await job.run();
    await job.exitSubmitter(1);
    await job.waitsFor('SubmitterEnded', 'exit code 1.*still runs');
    await stays(job, 'Running', 6000);
    ray.says('SUCCEEDED');
    await job.becomes('Complete', { failed: 0 });
  });

  virtualTest.concurrent(
    'a job that outlives a completed submitter is failed, and stopped',
    async () => {
      const job = await startJob(world);
      const ray = await job.run();
      await job.exitSubmitter(0);
      await job.failsWith(
        'JobDeploymentStatusTransitionGracePeriodExceeded',
        'submitter finished at .* but the ray job did not reach terminal state within 5s',
      );
      await ray.hasStopped();
    },
  );

  matrixTest.concurrent.each(['HTTPMode', 'K8sJobMode'])(
    'in %s a job that Ray forgets is lost, and not submitted again',
    async (submissionMode) => {
      const job = await startJob(world, { submissionMode });
      const ray = await job.run();
      const sent = ray.submissions().length;
      ray.forgets();
      await job.failsWith('AppFailed', 'no longer knows the job');
      await eventually(async () => expect((await job.read()).metadata.finalizers).toBeUndefined());
      expect(ray.submissions()).toHaveLength(sent);
      const submitters = await job.pods({ 'batch.kubernetes.io/job-name': 'train' });
      expect(submitters.filter(({ status }) => status.phase === 'Running')).toEqual([]);
    },
  );

  test.concurrent('a dead head leads to a retry, without waiting for the dashboard to time out', async () => {
    const job = await startJob(world, { ...HTTP, backoffLimit: 1 });
    const ray = await job.run();
    ray.intercept(async () => ({ status: 503, body: 'no endpoints' }));
    await job.scriptHead({ runFor: '0s', exitCode: 137 });
    await job.has({ failed: 1, jobStatus: 'RUNNING', jobId: expect.not.stringMatching(ray.id) });
    expect(await job.events()).toContainEqual(
      expect.stringMatching('AppFailed: .*no fault tolerance'),
    );
  });

  virtualTest.concurrent('with fault tolerance, the job outlasts its head', async () => {
    const rayClusterSpec = clusterSpec({
      gcsFaultToleranceOptions: { redisAddress: 'redis:6379' },
    });
    const job = await startJob(world, { ...HTTP, rayClusterSpec });
    const ray = await job.run();
    const { metadata } = await job.headPod();
    await world.client.delete(Pod, metadata);
    await eventually(async () => expect((await job.headPod()).metadata.uid).not.toBe(metadata.uid));
    ray.says('SUCCEEDED');
    await job.becomes('Complete', { failed: 0 });
  });

  virtualTest.concurrent(
    'the deletion of its cluster, its own or a selected one, fails it',
    async () => {
      for (const job of [await startJob(world), await (await sharedCluster(world)).start()]) {
        const ray = await job.run();
        await world.client.delete(RayCluster, ray.cluster);
        await job.failsWith('AppFailed', `RayCluster ${ray.cluster.name} was deleted`);
        expect(await job.clusters()).toEqual([]);
      }
    },
  );

  test.concurrent.each([
    [
      "a proxy's 404",
      {
        status: 404,
        body: { kind: 'Status', status: 'Failure', message: 'services "x" not found' },
      },
      '404: services',
    ],
    ['a 200 that is no job', { status: 200, body: { status: 'Failure' } }, 'not a Ray job'],
    ['an endless reply', { status: 200, body: ' '.repeat(5_000_000) }, 'longer than'],
  ])('%s says nothing of the job, and the wait ends with it', async (_, reply, cause) => {
    const job = await startJob(world, HTTP);
    const ray = await job.run();
    // On a busy machine the first submission may time out, and be repeated under the same id.
    const submitted = ray.submissions().length;
    ray.intercept(async () => reply);
    await job.has({
      jobStatus: 'RUNNING',
      jobStatusCheckFailureStartTime: expect.any(String),
      message: expect.stringContaining(cause),
    });
    ray.intercept();
    await job.becomes('Running', { message: 'Job is currently running.' });
    expect(await job.status()).not.toHaveProperty('jobStatusCheckFailureStartTime');
    expect(ray.submissions()).toHaveLength(submitted);
  });

  virtualTest.concurrent(
    'a dashboard that stops answering fails its job in the end, with no retry',
    async () => {
      const job = await startJob(world, { ...HTTP, backoffLimit: 1 });
      const ray = await job.run();
      ray.intercept(hang);
      await job.failsWith('JobStatusCheckTimeoutExceeded', 'no answer within 4 s');
      await job.waitsFor('RayJobNotStopped', 'may still run', { inStatus: false });
      ray.intercept();
      await ray.hasStopped();
    },
  );

  virtualTest.concurrent(
    'a submission whose reply is lost runs once, and one that Ray refuses fails in its words',
    async () => {
      const shared = await sharedCluster(world);
      const head = world.dashboard.head(shared.name.namespace, shared.name.name);
      head.intercept(async ({ verb, id, jobs }) => {
        const sent = head.requests.filter(
          (request) => request.verb === 'submit' && request.id === id,
        ).length;
        if (id === 'bad')
          return verb === 'submit'
            ? { status: 400, body: 'Traceback\nValueError: no such pip' }
            : undefined;
        // Ray has the job from the first try on, but shows it only after it has refused the second.
        if (verb === 'get' && sent < 2) return { status: 404, body: `Job ${id} does not exist` };
        if (verb !== 'submit' || jobs.has(id)) return undefined;
        head.set(id, 'RUNNING');
        return { status: 502, body: 'Bad Gateway' };
      });
      const job = await shared.start(HTTP);
      const bad = await startJob(
        world,
        { ...HTTP, jobId: 'bad', clusterSelector: { 'ray.io/cluster': 'shared' } },
        { namespace: job.namespace, name: 'bad' },
      );
      await job.has({ jobStatus: 'RUNNING' });
      await bad.failsWith('SubmissionFailed', 'no such pip');
      await job.becomes('Running');
    },
  );

  virtualTest.concurrent(
    'at its deadline the job is stopped in Ray, and its status stays as it was',
    async () => {
      const job = await (await sharedCluster(world)).start();
      const ray = await job.run();
      await job.edit({ activeDeadlineSeconds: 1 });
      await job.failsWith('DeadlineExceeded', 'activeDeadlineSeconds');
      await ray.hasStopped();
      await eventually(async () => expect((await job.read()).metadata.finalizers).toBeUndefined());
      await job.has({ jobStatus: 'RUNNING' });
    },
  );

  test.concurrent.each([
    ['answers', undefined],
    ['hangs', hang],
    [
      'never stops the job',
      async ({ verb }) => (verb === 'stop' ? { status: 200, body: { stopped: true } } : undefined),
    ],
  ])('deletion ends when the dashboard %s', async (_, fault) => {
    const job = await (await sharedCluster(world)).start(HTTP);
    const ray = await job.run();
    ray.intercept(fault);
    await job.delete();
    await job.isGone();
    expect(ray.jobs.get(ray.id).status).toBe(fault ? 'RUNNING' : 'STOPPED');
  });
}
