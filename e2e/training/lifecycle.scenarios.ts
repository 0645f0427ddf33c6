import { expect } from '@jest/globals';
import { ConfigMap, defineKind, Node, Pod, Service, ServiceAccount } from '@headway-k8s/core';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, type World } from '../harness/index.js';
import { envOf, KIND_NAMES, LABEL, startJob } from './scene.js';

const kindIn = (group, version, kind) =>
  defineKind({ group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
const Autoscaler = kindIn('autoscaling', 'v2', 'HorizontalPodAutoscaler');

export function lifecycle(world: World) {
  test.concurrent.each(KIND_NAMES)('%s runs, succeeds, and is counted once', async (kindName) => {
    const job = await startJob(world, kindName, { restartPolicy: 'Never' });
    await job.isRunning();
    const { metadata } = await world.read(Pod, job.child(job.head));
    expect(metadata.labels).toMatchObject({
      [`${LABEL}job-name`]: 'job',
      [`${LABEL}operator-name`]: `${kindName.toLowerCase()}-controller`,
    });
    expect(await job.suffixes(Service)).toEqual(kindName === 'MPIJob' ? [] : await job.suffixes());

    for (const suffix of kindName === 'JAXJob' ? [job.peer, job.head] : [job.head])
      await job.exit(suffix);
    const status = await job.becomes('Succeeded');
    expect(status.conditions.map(({ type, status }) => `${type}=${status}`)).toEqual([
      'Created=True',
      'Running=False',
      'Succeeded=True',
    ]);
    expect(
      Object.values(status.replicaStatuses).reduce(
        (sum, { succeeded, active = 0 }) => sum + succeeded - active,
        0,
      ),
    ).toBe(2);
    expect(Date.parse(status.completionTime)).toBeGreaterThanOrEqual(Date.parse(status.startTime));
    const count = (what) =>
      world
        .operator('training')
        .metric(`training_operator_jobs_${what}_total`, { job_namespace: job.namespace });
    await eventually(async () =>
      expect(await Promise.all(['created', 'successful', 'failed'].map(count))).toEqual([1, 1, 0]),
    );
  });

  matrixTest.concurrent.each([
    ['All', []],
    ['Running', ['master-0']],
  ])('cleanPodPolicy %s leaves %j, and their Services', async (cleanPodPolicy, left) => {
    const job = await startJob(world, 'PyTorchJob', { runPolicy: { cleanPodPolicy } });
    await job.isRunning();
    await job.exit('master-0');
    await job.hasPods(left);
    await eventually(async () => expect(await job.suffixes(Service)).toEqual(left));
    await job.becomes('Succeeded');
  });

  virtualTest.concurrent(
    'without a policy, Pods left with nothing to do give their GPUs back, and those at work say so',
    async () => {
      const [failed, mpi, evaluating, kept] = await Promise.all([
        startJob(world, 'XGBoostJob'),
        startJob(world, 'MPIJob'),
        startJob(world, 'TFJob', { types: { Worker: 1, PS: 1, Evaluator: 1 } }),
        startJob(world, 'XGBoostJob', {
          restartPolicy: 'ExitCode',
          runPolicy: { cleanPodPolicy: 'None', backoffLimit: 0 },
        }),
      ]);
      const all = [failed, mpi, evaluating, kept];
      await Promise.all(all.map((job) => job.isRunning()));
      await Promise.all([
        kept.exit('master-0', 137),
        failed.exit('master-0', 1),
        mpi.exit('launcher'),
        evaluating.exit('worker-0'),
      ]);
      await Promise.all(all.map((job) => job.waitsFor('PodsStillRunning')));
      expect(await failed.suffixes()).toHaveLength(2);

      await Promise.all([
        failed.hasPods(['master-0']),
        mpi.hasPods(['launcher']),
        evaluating.hasPods(['evaluator-0', 'worker-0']),
      ]);
      await Promise.all([
        failed.stopsWaiting(),
        mpi.stopsWaiting(),
        evaluating.waitsFor('PodsStillRunning', 'job-evaluator-0 still holds'),
      ]);
      await kept.becomes('Failed', 'backoff limit');
      await kept.waitsFor('PodsStillRunning', 'cleanPodPolicy is None');
      await consistently(async () => expect(await kept.suffixes()).toHaveLength(2));
    },
  );

  test.concurrent('a suspension deletes all, whatever the policies, and a resume uses the new template and clock', async () => {
    const runPolicy = { cleanPodPolicy: 'None', ttlSecondsAfterFinished: 0, backoffLimit: 0 };
    const job = await startJob(world, 'JAXJob', { runPolicy });
    await job.isRunning();
    await job.exit('worker-1');
    await eventually(async () =>
      expect((await job.record()).succeeded).toEqual({ Worker: [[1, 1]] }),
    );
    const { startTime } = (await job.read()).status;

    await job.edit({ runPolicy: { suspend: true } });
    await job.hasPods([]);
    await eventually(async () =>
      expect([
        await job.services(),
        (await job.becomes('Suspended')).replicaStatuses.Worker.active,
      ]).toEqual([[], undefined]),
    );
    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(startTime) + 1000));
    await job.edit({
      runPolicy: { suspend: false },
      jaxReplicaSpecs: { Worker: { template: { metadata: { labels: { flavor: 'new' } } } } },
    });
    await job.isRunning();
    expect((await job.pods()).map(({ metadata }) => metadata.labels.flavor)).toEqual([
      'new',
      'new',
    ]);
    const { status } = await job.read();
    expect(status.startTime > startTime).toBe(true);
    expect(status.conditions).toContainEqual(
      expect.objectContaining({ type: 'Suspended', status: 'False', reason: 'JAXJobResumed' }),
    );
  });

  virtualTest.concurrent(
    'a resume before the old Pods are gone waits for them, and fails nothing',
    async () => {
      const job = await startJob(world, 'XGBoostJob', { runPolicy: { backoffLimit: 0 } });
      await job.isRunning();
      const old = await job.script('master-0', { stopAfter: 'forever' });
      await job.edit({ runPolicy: { suspend: true } });
      await job.hasPods(['master-0']);
      await job.edit({ runPolicy: { suspend: false } });
      await job.waitsFor('PodTerminating', 'job-master-0');
      expect(await job.suffixes()).toEqual(['master-0']);
      await job.script('master-0', { stopAfter: '0s' });
      await job.replacement('master-0', old);
      await job.isRunning();
      expect((await job.record()).failures).toBe(0);
    },
  );

  virtualTest.concurrent(
    'a job created suspended has no Pods, and one managed elsewhere is not touched',
    async () => {
      const held = await startJob(world, 'TFJob', {
        runPolicy: { suspend: true, activeDeadlineSeconds: 0 },
      });
      const theirs = await startJob(world, 'JAXJob', {
        runPolicy: { managedBy: 'kueue.x-k8s.io/multikueue' },
      });
      expect((await held.becomes('Suspended')).startTime).toBeUndefined();
      await consistently(async () =>
        expect([await held.pods(), await theirs.pods(), await theirs.read()]).toEqual([
          [],
          [],
          theirs.created,
        ]),
      );
      await held.becomes('Suspended');
    },
  );

  virtualTest.concurrent(
    'a succeeded replica that is deleted is not run again, and still counts',
    async () => {
      const job = await startJob(world, 'JAXJob');
      await job.isRunning();
      await job.exit('worker-0');
      await eventually(async () =>
        expect((await job.read()).status.replicaStatuses.Worker.succeeded).toBe(1),
      );
      await world.client.delete(Pod, job.child('worker-0'));
      await job.hasPods(['worker-1']);
      await consistently(async () => expect(await job.suffixes()).toEqual(['worker-1']));
      await job.exit('worker-1');
      expect((await job.becomes('Succeeded')).replicaStatuses.Worker.succeeded).toBe(2);
    },
  );

  virtualTest.concurrent(
    'success is reached under restartPolicy Always, and by a tuner without a scheduler',
    async () => {
      const always = await startJob(world, 'PyTorchJob', { restartPolicy: 'Always' });
      const tuning = await startJob(world, 'MXJob', {
        spec: { jobMode: 'MXTune' },
        types: { TunerTracker: 1, Tuner: 1 },
      });
      await Promise.all([always.isRunning(), tuning.isRunning()]);
      await Promise.all([always.exit('master-0'), tuning.exit('tuner-0')]);
      await Promise.all([always.becomes('Succeeded'), tuning.becomes('Succeeded')]);
    },
  );

  virtualTest.concurrent.each([
    [0, 'Succeeded'],
    [3, 'Failed'],
  ])(
    'a main container that exits %i beside a sidecar that never does ends the job %s',
    async (exitCode, ending) => {
      // No kubelet runs this Pod, so the test can say what its containers do.
      const nodeName = `unmanned-${exitCode}`;
      await world.client.create(Node, {
        metadata: { name: nodeName },
        spec: { unschedulable: true },
      });
      const edit = ({ Worker: { template } }) =>
        template.spec.containers.push({ name: 'sidecar', image: 'image' });
      const job = await startJob(world, 'JAXJob', {
        types: { Worker: 1 },
        pod: { nodeName, terminationGracePeriodSeconds: 15 },
        edit,
      });
      await job.hasPods(['worker-0']);
      const container = (name, state) => ({
        name,
        state,
        image: 'image',
        imageID: '',
        ready: false,
        restartCount: 0,
      });
      const finishedAt = new Date().toISOString();
      const containerStatuses = [
        container('jax', { terminated: { exitCode, finishedAt } }),
        container('sidecar', { running: {} }),
      ];
      await world.client.patch(
        Pod,
        job.child('worker-0'),
        { status: { phase: 'Running', containerStatuses } },
        { subresource: 'status' },
      );
      await job.waitsFor('SidecarRunning');
      const { completionTime } = await job.becomes(ending);
      expect(Date.parse(completionTime) - Date.parse(finishedAt)).toBeGreaterThan(14_000);
    },
  );

  test.concurrent("a master's name resolves before it is ready, and workers wait for it", async () => {
    const job = await startJob(world, 'PyTorchJob', { script: { readyAfter: 'forever' } });
    await job.isRunning();
    const slices = () =>
      world.client.request(`/apis/discovery.k8s.io/v1/namespaces/${job.namespace}/endpointslices`);
    const resolves = async (name) =>
      (await slices()).items.find(
        ({ metadata }) => metadata.labels['kubernetes.io/service-name'] === name,
      ).endpoints[0].conditions.ready;
    await eventually(async () =>
      expect([await resolves('job-master-0'), await resolves('job-worker-0')]).toEqual([
        true,
        false,
      ]),
    );
    const initOf = async (suffix) =>
      (await world.read(Pod, job.child(suffix))).spec.initContainers?.map(({ name }) => name);
    expect([await initOf('master-0'), await initOf('worker-0')]).toEqual([
      undefined,
      ['init-pytorch'],
    ]);
  });

  virtualTest.concurrent(
    'workers without a master meet at the first, and an empty rdzvConf does no harm',
    async () => {
      const plain = await startJob(world, 'PyTorchJob', { types: { Worker: 2 } });
      const elastic = await startJob(world, 'PyTorchJob', {
        types: { Worker: 2 },
        spec: { elasticPolicy: { rdzvConf: [] } },
      });
      expect(envOf(await plain.podThat('worker-1', 'Running'))).toMatchObject({
        MASTER_ADDR: 'job-worker-0',
        RANK: '1',
        WORLD_SIZE: '2',
      });
      expect(envOf(await elastic.podThat('worker-1', 'Running'))).not.toHaveProperty(
        'PET_RDZV_CONF',
      );
      await elastic.exit('worker-1');
      await elastic.becomes('Succeeded');
    },
  );

  test.concurrent('an elastic job scales, and its autoscaler is kept true and goes when it ends', async () => {
    const metrics = [
      {
        type: 'Pods',
        pods: { metric: { name: 'load' }, target: { type: 'AverageValue', averageValue: '0.5' } },
      },
    ];
    const elasticPolicy = { minReplicas: 1, maxReplicas: 3, metrics };
    const job = await startJob(world, 'PyTorchJob', {
      types: { Worker: 2 },
      spec: { elasticPolicy },
      runPolicy: { backoffLimit: 0 },
    });
    await job.isRunning();
    const hasBounds = () =>
      eventually(async () =>
        expect((await world.read(Autoscaler, job.name)).spec).toMatchObject({
          minReplicas: 1,
          maxReplicas: 3,
          scaleTargetRef: { kind: 'PyTorchJob', name: 'job' },
        }),
      );
    await hasBounds();
    await world.client.patch(Autoscaler, job.name, { spec: { maxReplicas: 9 } });
    await hasBounds();

    for (const [replicas, left] of [
      [3, ['worker-0', 'worker-1', 'worker-2']],
      [1, ['worker-0']],
      [2, ['worker-0', 'worker-1']],
    ]) {
      const scale = await world.client.patch(
        job.kind,
        job.name,
        { spec: { replicas } },
        { subresource: 'scale' },
      );
      expect(scale.status.selector).toContain(`${LABEL}replica-type=worker`);
      await job.hasPods(left);
      await eventually(async () => expect(await job.suffixes(Service)).toEqual(left));
    }
    await job.isRunning();
    await consistently(async () => expect(await job.wait()).toBeUndefined());
    await job.exit('worker-0');
    await job.becomes('Succeeded');
    await eventually(async () =>
      expect(await world.client.get(Autoscaler, job.name)).toBeUndefined(),
    );
  });

  test.concurrent('an MPI launcher may exec in its own workers alone, and its files follow them', async () => {
    const job = await startJob(world, 'MPIJob', {
      types: { Launcher: 1, Worker: 2 },
      spec: { slotsPerWorker: 4, cleanPodPolicy: 'All' },
    });
    await job.isRunning();
    const mayExec = async (name) => {
      const resourceAttributes = {
        namespace: job.namespace,
        verb: 'create',
        resource: 'pods',
        subresource: 'exec',
        name,
      };
      const spec = {
        user: `system:serviceaccount:${job.namespace}:job-launcher`,
        resourceAttributes,
      };
      return (
        await world.client.request('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })
      ).status.allowed;
    };
    const serves = (workers, allowed) =>
      eventually(async () => {
        const { data } = await world.read(ConfigMap, job.child('config'));
        expect(data.hostfile).toBe(workers.map((name) => `${name} slots=4\n`).join(''));
        expect(data['discover_hosts.sh'].match(/job-\S+/g) ?? []).toEqual(
          workers.map((name) => `${name}:4`),
        );
        expect(await Promise.all(['job-worker-0', 'job-worker-1', 'another'].map(mayExec))).toEqual(
          allowed,
        );
      });
    await serves(['job-worker-0', 'job-worker-1'], [true, true, false]);
    await job.edit({ mpiReplicaSpecs: { Worker: { replicas: 0 } } });
    await serves([], [false, false, false]);
    await job.exit('launcher');
    await job.hasPods([]);
  });

  test.concurrent("an MPIJob uses a ServiceAccount that exists, and waits for a name that is another's", async () => {
    const before = async (namespace) => {
      await world.client.create(ServiceAccount, { metadata: { namespace, name: 'mine' } });
      await world.client.create(ConfigMap, { metadata: { namespace, name: 'job-config' } });
    };
    const job = await startJob(world, 'MPIJob', { before, pod: { serviceAccountName: 'mine' } });
    await job.waitsFor('NameTaken', 'job-config');
    expect(await job.pods()).toEqual([]);
    await world.client.delete(ConfigMap, job.child('config'));
    await job.isRunning();
    expect(await job.owned(ServiceAccount)).toEqual([]);
    expect(
      (await job.owned(kindIn('rbac.authorization.k8s.io', 'v1', 'RoleBinding')))[0].subjects,
    ).toMatchObject([{ name: 'mine' }]);
  });

  virtualTest.concurrent('what will not act as written is said, by name', async () => {
    const job = await startJob(world, 'TFJob', {
      pod: { restartPolicy: 'Always' },
      runPolicy: { schedulingPolicy: { minAvailable: 1 } },
    });
    await eventually(async () =>
      expect((await world.eventsOf(job.created)).map(({ message }) => message).join()).toMatch(
        /(?=.*Worker.template.spec.restartPolicy)(?=.*minAvailable has no effect)/,
      ),
    );
    expect((await job.podThat('worker-0', 'Running')).spec.restartPolicy).toBe('Never');
  });
}
