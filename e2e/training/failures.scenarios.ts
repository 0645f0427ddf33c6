import { expect } from '@jest/globals';
import { Node, Pod, Secret } from '@headway-k8s/core';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, imposeQuota, type World } from '../harness/index.js';
import { startJob } from './scene.js';

export function failures(world: World) {
  const evict = (job, suffix) =>
    world.client.patch(
      Pod,
      job.child(suffix),
      { status: { phase: 'Failed', reason: 'Evicted', message: 'The node was low on memory.' } },
      { subresource: 'status' },
    );
  const drain = (job, suffix) =>
    world.client.request(`/api/v1/namespaces/${job.namespace}/pods/job-${suffix}/eviction`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: job.child(suffix),
    });
  const faults = {
    'exit 1': (job) => job.exit(job.peer, 1),
    'exit 137': (job) => job.exit(job.peer, 137),
    'an eviction by the kubelet': (job) => evict(job, job.peer),
    'a drain': (job) => drain(job, job.peer),
    'a deletion by hand': (job) => world.client.delete(Pod, job.child(job.peer)),
    'a forced deletion': (job) =>
      world.client.delete(Pod, job.child(job.peer), { gracePeriodSeconds: 0 }),
  };

  matrixTest.concurrent.each([
    ['TFJob', 'Never', 'exit 137', 'exited with code 137'],
    ['PyTorchJob', 'ExitCode', 'exit 1', 'exited with code 1'],
    ['MPIJob', 'ExitCode', 'exit 1', 'exited with code 1'],
    ['JAXJob', 'Never', 'an eviction by the kubelet', 'low on memory'],
    ['XGBoostJob', 'Never', 'an eviction by the kubelet', 'Evicted'],
  ])(
    '%s under %s fails on %s, with its cause and a completion time',
    async (kindName, restartPolicy, fault, words) => {
      const job = await startJob(world, kindName, { restartPolicy });
      await job.isRunning();
      await faults[fault](job);
      const status = await job.becomes('Failed', words);
      expect([status.completionTime, status.conditions.map(({ type }) => type)]).toEqual([
        expect.any(String),
        ['Created', 'Running', 'Failed'],
      ]);
      await job.podThat(job.peer, 'Failed');
    },
  );

  matrixTest.concurrent.each([
    ['TFJob', 'Never', 'a drain'],
    ['MPIJob', 'ExitCode', 'exit 137'],
    ['MXJob', 'ExitCode', 'an eviction by the kubelet'],
    ['PyTorchJob', 'OnFailure', 'an eviction by the kubelet'],
    ['PaddleJob', 'Always', 'a deletion by hand'],
    ['JAXJob', 'Never', 'a forced deletion'],
  ])(
    '%s under %s replaces its Pod after %s, and that counts towards backoffLimit',
    async (kindName, restartPolicy, fault) => {
      const job = await startJob(world, kindName, {
        restartPolicy,
        runPolicy: { backoffLimit: 2 },
      });
      await job.isRunning();
      const [head, old] = await Promise.all(
        [job.head, job.peer].map((suffix) => world.read(Pod, job.child(suffix))),
      );
      await faults[fault](job);
      await job.replacement(job.peer, old);
      await job.isRunning();
      await eventually(async () => expect(await job.record()).toMatchObject({ failures: 1 }));
      await eventually(async () =>
        expect([(await job.record()).replacing, await job.reasons()]).toEqual([
          {},
          expect.arrayContaining([`${kindName}Restarting`]),
        ]),
      );
      expect((await world.read(Pod, job.child(job.head))).metadata.uid).toBe(head.metadata.uid);
      await faults[fault](job);
      await job.becomes('Failed', 'backoff limit of 2');
    },
  );

  virtualTest.concurrent(
    'a Pod that keeps failing is replaced ever more slowly, and the job says so',
    async () => {
      const job = await startJob(world, 'JAXJob', {
        types: { Worker: 1 },
        restartPolicy: 'ExitCode',
        script: { runFor: '0s', exitCode: 137 },
      });
      await job.waitsFor('RestartBackoff', 'exited with code 137');
      await job.becomes('Restarting');
      const { failures: count } = await job.record();
      const seconds = (Date.now() - Date.parse(job.created.metadata.creationTimestamp)) / 1000;
      expect(2 ** (count - 2) - 1).toBeLessThanOrEqual(seconds);
    },
  );

  virtualTest.concurrent(
    'restarts in place are announced, and count towards backoffLimit',
    async () => {
      const job = await startJob(world, 'PyTorchJob', { runPolicy: { backoffLimit: 2 } });
      await job.isRunning();
      await job.script('worker-0', { runFor: '2s', exitCode: 1 });
      await job.becomes('Failed', 'keep restarting');
      await eventually(async () => expect(await job.reasons()).toContain('ContainerRestarted'));
    },
  );

  virtualTest.concurrent(
    'the restarts of an init container count too, though its Pod stays Pending',
    async () => {
      const job = await startJob(world, 'PyTorchJob', {
        runPolicy: { backoffLimit: 3 },
        pod: { schedulerName: 'nobody' },
      });
      await job.hasPods(['master-0', 'worker-0']);
      const init = {
        name: 'init-pytorch',
        image: 'i',
        imageID: '',
        ready: false,
        restartCount: 3,
        state: { waiting: { reason: 'CrashLoopBackOff' } },
      };
      await world.client.patch(
        Pod,
        job.child('worker-0'),
        { status: { initContainerStatuses: [init] } },
        { subresource: 'status' },
      );
      await job.becomes('Failed', 'backoff limit of 3');
    },
  );

  virtualTest.concurrent(
    'a TFJob with dynamic workers outlives one of them, but not all',
    async () => {
      const job = await startJob(world, 'TFJob', {
        types: { Worker: 2 },
        spec: { enableDynamicWorker: true },
      });
      await job.isRunning();
      await job.exit('worker-0', 1);
      await eventually(async () =>
        expect((await job.becomes('Running')).replicaStatuses.Worker).toEqual({
          active: 1,
          failed: 1,
        }),
      );
      await job.exit('worker-1', 1);
      await job.becomes('Failed');
    },
  );

  test.concurrent('a Pod that will not go is named, and is replaced when it does', async () => {
    const job = await startJob(world, 'XGBoostJob', { pod: { terminationGracePeriodSeconds: 1 } });
    await job.isRunning();
    const old = await job.script('worker-0', { stopAfter: 'forever' });
    await drain(job, 'worker-0');
    await job.waitsFor('PodStuckTerminating', 'job-worker-0');
    await job.becomes('Restarting');
    await job.script('worker-0', { stopAfter: '0s' });
    await job.replacement('worker-0', old);
    await job.stopsWaiting();
    expect((await job.record()).failures).toBe(1);
  });

  test.concurrent('a Pod on a lost Node is named, and is replaced elsewhere once it is let go', async () => {
    await world.cluster.addNode({
      name: 'doomed',
      labels: { pool: 'doomed' },
      taints: [{ key: 'doomed', effect: 'NoSchedule' }],
    });
    const edit = ({ Worker: { template } }) =>
      Object.assign(template.spec, {
        nodeSelector: { pool: 'doomed' },
        tolerations: [{ key: 'doomed', operator: 'Exists' }],
      });
    const job = await startJob(world, 'XGBoostJob', { edit });
    await job.isRunning();
    await job.edit({
      xgbReplicaSpecs: {
        Worker: { template: { spec: { nodeSelector: null, tolerations: null } } },
      },
    });
    const old = await world.read(Pod, job.child('worker-0'));

    await world.cluster.loseNode('doomed');
    await world.client.patch(
      Node,
      { name: 'doomed' },
      { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } },
      { subresource: 'status' },
    );
    await drain(job, 'worker-0');
    await job.waitsFor('NodeLost', 'Node doomed');
    await world.client.delete(Pod, old.metadata, { gracePeriodSeconds: 0 });
    expect((await job.replacement('worker-0', old)).spec.nodeName).toBe('node-1');
    await job.isRunning();
  });

  test.concurrent("a Pod that a quota refuses shows on the job, in the server's words, and the deadline still runs", async () => {
    const before = (namespace) => imposeQuota(world.client, namespace, { pods: '1' });
    const job = await startJob(world, 'PyTorchJob', { before });
    await job.waitsFor('FailedCreatePod', 'exceeded quota');
    expect((await job.read()).status.conditions[0].type).toBe('Created');
    await job.edit({ runPolicy: { activeDeadlineSeconds: 3 } });
    await job.becomes('Failed', 'deadline');
  });

  test.concurrent('a template that the API server calls invalid fails the job, in its words', async () => {
    const edit = ({ Worker: { template } }) =>
      (template.spec.containers[0].volumeMounts = [{ name: 'nowhere', mountPath: '/data' }]);
    const job = await startJob(world, 'PyTorchJob', { edit });
    expect(
      (await job.becomes('Failed', 'spec.pytorchReplicaSpecs.Worker.template')).conditions.at(-1)
        .message,
    ).toContain('nowhere');
  });

  test.concurrent.each([
    [
      'ImagePullFailed',
      'job-worker-0 cannot pull',
      ({ template }) =>
        (template.metadata.annotations['simulate.headway.dev/stuck'] = 'ImagePullBackOff'),
    ],
    [
      'PodUnschedulable',
      'node affinity/selector',
      ({ template }) => (template.spec.nodeSelector = { pool: 'none' }),
    ],
  ])('a job whose master runs still says %s of its worker', async (reason, words, breakIt) => {
    const job = await startJob(world, 'PyTorchJob', { edit: ({ Worker }) => breakIt(Worker) });
    await job.becomes('Running');
    await job.waitsFor(reason, words);
  });

  virtualTest.concurrent(
    'a missing Secret is named, and the job goes on when it comes',
    async () => {
      const job = await startJob(world, 'TFJob', {
        main: { envFrom: [{ secretRef: { name: 'credentials' } }] },
      });
      await job.waitsFor('ContainerConfigError', 'credentials');
      await world.client.create(Secret, {
        metadata: { namespace: job.namespace, name: 'credentials' },
      });
      await job.isRunning();
      await job.stopsWaiting();
    },
  );

  virtualTest.concurrent(
    "another kind's Pod under the same name is waited for, and left alone",
    async () => {
      const first = await startJob(world, 'JAXJob');
      await first.isRunning();
      const pods = await first.pods();
      const second = await startJob(world, 'TFJob', {
        namespace: first.namespace,
        types: { Worker: 1 },
      });
      await second.waitsFor('NameTaken', 'belongs to JAXJob job');
      await consistently(
        async () =>
          expect((await first.pods()).map(({ metadata }) => metadata.uid)).toEqual(
            pods.map(({ metadata }) => metadata.uid),
          ),
        1000,
      );
      await world.client.delete(first.kind, first.name);
      await second.isRunning();
    },
  );
}
