// The audit is off here, so nothing but a timer or a watch can move a job.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from '@jest/globals';
import { MPIJobV2 } from '@headway-k8s/api';
import { CustomResourceDefinition, Pod } from '@headway-k8s/core';
import { sampledTest, onBothClocks, onlyVirtualTest, test } from '../harness/both-clocks.js';
import { eventually, shippedOperator } from '../harness/index.js';
import { installPodGroups, PLUGINS, VOLCANO } from '../harness/pod-groups.js';
import { MpiDriver } from './mpi.fixture.js';
import { envOf, KIND_NAMES, KINDS, startJob, trainingCrds } from './scene.js';

const all = await trainingCrds();
const late = all.find(({ spec }) => spec.names.kind === 'JAXJob');
const WORLD = { crds: all.filter((crd) => crd !== late) };
/** The first row of a table is the one that meets a real API server. */
const KIND_SETS = [
  ['JAXJob and MPIJob', ['JAXJob', 'MPIJob']],
  ['every kind', KIND_NAMES],
];

onBothClocks(WORLD, (world) => {
  async function ownOperator(...flags) {
    const namespace = await world.namespace();
    const operator = await world.install(
      shippedOperator('training'),
      [`--namespace=${namespace}`, '--audit-interval=0', ...flags],
      namespace,
    );
    await operator.start();
    return { namespace, operator };
  }

  async function eachKind(kindNames, namespace, prefix, options = {}) {
    // The first test installs it, unless another is run alone.
    await world.client.create(CustomResourceDefinition, late).catch((error) => {
      if (error.code !== 409) throw error;
    });
    await eventually(() => world.client.list(KINDS.JAXJob.kind, { namespace }));
    return Promise.all(
      kindNames.map((kindName) =>
        startJob(world, kindName, {
          ...options,
          namespace,
          name: `${prefix}-${kindName.toLowerCase()}`,
        }),
      ),
    );
  }
  const each = (jobs, step) => Promise.all(jobs.map(step));

  test('only enabled kinds are served, and one whose CRD is absent is skipped until it appears', async () => {
    const { namespace, operator } = await ownOperator(
      '--enable-scheme=TFJob',
      '--enable-scheme=jaxjob',
    );
    const ignored = await startJob(world, 'PyTorchJob', { namespace, name: 'ignored' });
    await (await startJob(world, 'TFJob', { namespace, name: 'served' })).isRunning();
    await world.client.create(CustomResourceDefinition, late);
    await (
      await eventually(() => startJob(world, 'JAXJob', { namespace, name: 'late' }))
    ).isRunning();
    expect(await ignored.read()).toEqual(ignored.created);
    await operator.kill();
  });

  test("upstream's variables and flags choose the namespace and shape the Pods", async () => {
    const namespace = await world.namespace();
    const elsewhere = await world.namespace();
    const template = join(world.cluster.stateDirectory, 'init-container.yaml');
    writeFileSync(
      template,
      "- { name: own, image: {{.InitContainerImage}}, args: [{{.MasterAddr}}, '{{ .MaxTries }}'] }",
    );
    const variables = { KUBEFLOW_NAMESPACE: namespace, CUSTOM_CLUSTER_DOMAIN: 'example.test' };
    Object.assign(process.env, variables);
    const operator = await world
      .install(
        shippedOperator('training'),
        [
          `--pytorch-init-container-template-file=${template}`,
          '--pytorch-init-container-image=waiter:1',
          '--pytorch-init-container-max-tries=7',
          '--mpi-kubectl-delivery-image=delivery:1',
        ],
        namespace,
      )
      .then((installed) => installed.start().then(() => installed))
      .finally(() => Object.keys(variables).forEach((name) => delete process.env[name]));

    const ignored = await startJob(world, 'TFJob', { namespace: elsewhere });
    const podOf = async (kindName, suffix) => {
      const job = await startJob(world, kindName, { namespace, name: kindName.toLowerCase() });
      return eventually(() => world.read(Pod, job.child(suffix)));
    };
    expect((await podOf('PyTorchJob', 'worker-0')).spec.initContainers).toMatchObject([
      { name: 'own', image: 'waiter:1', args: ['pytorchjob-master-0', '7'] },
    ]);
    expect((await podOf('MPIJob', 'launcher')).spec.initContainers[0].image).toBe('delivery:1');
    expect(JSON.parse(envOf(await podOf('TFJob', 'worker-0')).TF_CONFIG).cluster.ps).toEqual([
      `tfjob-ps-0.${namespace}.svc.example.test:2222`,
    ]);
    expect(await ignored.read()).toEqual(ignored.created);
    await operator.kill();
  });

  /**
   * Stamps are whole seconds. No timer is early. A busy machine may delay a few, or a restart all,
   * so only the promptest must be on time, and only if the operator was back by then.
   */
  function expectPunctual(timers, readyAt) {
    expect(timers.filter(({ due, fired }) => Date.parse(fired) < due)).toEqual([]);
    const delays = timers.map(
      ({ due, fired }) => Date.parse(fired) - (due > readyAt + 1000 ? due : Infinity),
    );
    expect(Math.min(...delays)).toBeLessThan(1000);
  }

  const after = (stamp, seconds) => Date.parse(stamp) + seconds * 1000;

  describe('timers', () => {
    const disturbances = [
      ['on a silent cluster', async () => undefined],
      ['across a restart of the operator', (operator) => operator.restart()],
    ];
    for (const [when, disturb] of disturbances)
      sampledTest.concurrent.each(KIND_SETS)(
        `each of %s meets its deadline and its TTL ${when}`,
        async (_, kindNames) => {
          const { namespace, operator } = await ownOperator();
          const activeDeadlineSeconds = 20;
          const ttlSecondsAfterFinished = 15;
          // The finalizer keeps the time of the deletion readable.
          const metadata = { finalizers: ['test.headway.dev/keep'] };
          const jobs = await eachKind(kindNames, namespace, 'timed', {
            metadata,
            runPolicy: { activeDeadlineSeconds, ttlSecondsAfterFinished, cleanPodPolicy: 'None' },
          });
          await each(jobs, (job) =>
            eventually(async () => expect((await job.read()).status.startTime).toBeDefined()),
          );
          let readyAt = await disturb(operator).then(Date.now);
          const ended = await each(jobs, (job) =>
            job.becomes('Failed', 'longer than its deadline'),
          );
          expectPunctual(
            ended.map(({ startTime, completionTime }) => ({
              due: after(startTime, activeDeadlineSeconds),
              fired: completionTime,
            })),
            readyAt,
          );

          readyAt = await disturb(operator).then(Date.now);
          const deleted = await each(jobs, (job) =>
            eventually(async () => {
              const { metadata, status } = await job.read();
              expect(metadata.deletionTimestamp).toBeDefined();
              return {
                due: after(status.completionTime, ttlSecondsAfterFinished),
                fired: metadata.deletionTimestamp,
              };
            }),
          );
          expectPunctual(deleted, readyAt);
          await operator.kill();
        },
      );
  });

  const install = (kind) => installPodGroups(world.client, kind);

  const uninstall = ({ group }) =>
    world.client.delete(CustomResourceDefinition, { name: `podgroups.${group}` });
  const groupOf = (kind, job) => eventually(() => world.read(kind, job.name));
  const hasNoGroup = (kind, job) =>
    eventually(async () => expect(await world.client.get(kind, job.name)).toBeUndefined());
  const hasPods = (job, count) =>
    eventually(async () => expect(await job.pods()).toHaveLength(count));
  const main = { resources: { requests: { cpu: '250m', memory: '1Gi' } } };

  describe('gang scheduling', () => {
    sampledTest.concurrent.each(KIND_SETS)(
      'under Volcano each of %s waits for the CRD, then for its PodGroup, and each wakes it',
      async (_, kindNames) => {
        const { namespace, operator } = await ownOperator('--gang-scheduler-name=volcano');
        const schedulingPolicy = { queue: 'research', priorityClass: 'high' };
        const jobs = await eachKind(kindNames, namespace, 'gang', {
          main,
          runPolicy: { schedulingPolicy },
          metadata: { annotations: { team: 'red' } },
        });
        const other = await startJob(world, 'TFJob', {
          namespace,
          name: 'other',
          pod: { schedulerName: 'default-scheduler' },
        });
        await other.isRunning();

        const waitForCrd = () =>
          each(jobs, (job) => job.waitsFor('CRDNotInstalled', 'podgroups.scheduling.volcano.sh'));
        const waitForGroup = () =>
          each(jobs, (job) => job.waitsFor('PodGroupPending', `PodGroup ${job.name.name}`));
        await waitForCrd();
        await install(VOLCANO);
        await waitForGroup();
        await uninstall(VOLCANO);
        await waitForCrd();
        await install(VOLCANO);
        await waitForGroup();

        await each(jobs, async (job) => {
          const { metadata, spec } = await groupOf(VOLCANO, job);
          const isMpi = metadata.ownerReferences[0].kind === 'MPIJob';
          const delivery = isMpi ? { 'ephemeral-storage': '5Gi' } : {};
          expect(spec).toEqual({
            minMember: 2,
            minResources: { cpu: '500m', memory: '2Gi', ...delivery },
            queue: 'research',
            priorityClassName: 'high',
          });
          expect(metadata.annotations).toEqual({ team: 'red' });
          const conditions = [
            { type: 'Unschedulable', status: 'True', message: 'queue resource quota insufficient' },
          ];
          await world.client.patch(VOLCANO, job.name, { status: { phase: 'Pending', conditions } });
          await job.waitsFor('PodGroupPending', 'quota insufficient');
          expect(await job.pods()).toEqual([]);

          await world.client.patch(VOLCANO, job.name, { status: { phase: 'Inqueue' } });
          await hasPods(job, 2);
          expect(await world.read(Pod, job.child(job.peer))).toMatchObject({
            metadata: {
              annotations: {
                'scheduling.k8s.io/group-name': job.name.name,
                'volcano.sh/task-spec': job.peer.split('-')[0],
              },
            },
            spec: { schedulerName: 'volcano' },
          });
          await world.client.delete(VOLCANO, job.name);
          await groupOf(VOLCANO, job);
          await job.edit({ runPolicy: { suspend: true } });
          await hasNoGroup(VOLCANO, job);
        });
        await other.becomes('Running');

        const held = await startJob(world, 'PyTorchJob', {
          namespace,
          name: 'held',
          runPolicy: { activeDeadlineSeconds: 3 },
        });
        expect((await held.becomes('Failed', 'deadline')).lastReconcileTime).toBeDefined();
        await hasNoGroup(VOLCANO, held);
        expect(await held.pods()).toEqual([]);
        await operator.kill();
      },
      240_000,
    );

    sampledTest.concurrent.each(KIND_SETS)(
      'under scheduler-plugins each of %s waits for the CRD, and then gets its Pods at once',
      async (_, kindNames) => {
        const { namespace, operator } = await ownOperator(
          '--gang-scheduler-name=default-scheduler',
        );
        const jobs = await eachKind(kindNames, namespace, 'gang', {
          main,
          runPolicy: { schedulingPolicy: { minAvailable: 1, scheduleTimeoutSeconds: 7 } },
        });
        await each(jobs, (job) => job.waitsFor('CRDNotInstalled', 'podgroups.scheduling.x-k8s.io'));
        expect((await world.client.list(Pod, { namespace })).items).toEqual([]);
        await install(PLUGINS);
        await each(jobs, (job) => job.isRunning());
        const before = await each(jobs, (job) => groupOf(PLUGINS, job));

        await uninstall(PLUGINS);
        await eventually(async () =>
          expect(
            await world.client.get(CustomResourceDefinition, {
              name: 'podgroups.scheduling.x-k8s.io',
            }),
          ).toBeUndefined(),
        );
        await each(jobs, (job) => job.stopsWaiting());
        await install(PLUGINS);

        await each(jobs, async (job, index) => {
          const wanted = {
            minMember: 1,
            minResources: { cpu: '250m', memory: '1Gi' },
            scheduleTimeoutSeconds: 7,
          };
          const { metadata, spec } = await groupOf(PLUGINS, job);
          expect([spec, metadata.uid === before[index].metadata.uid]).toEqual([wanted, false]);
          await world.client.patch(PLUGINS, job.name, { spec: { minMember: 9 } });
          await eventually(async () =>
            expect((await world.read(PLUGINS, job.name)).spec).toEqual(wanted),
          );
          expect(
            (await world.read(Pod, job.child(job.peer))).metadata.labels[
              'scheduling.x-k8s.io/pod-group'
            ],
          ).toBe(job.name.name);

          for (const suffix of job.kind === KINDS.JAXJob.kind ? [job.peer, job.head] : [job.head])
            await job.exit(suffix);
          await job.becomes('Succeeded');
          await hasNoGroup(PLUGINS, job);
        });

        const takeName = (namespace) =>
          world.client.create(PLUGINS, {
            metadata: { namespace, name: 'taken' },
            spec: { minMember: 1 },
          });
        const taken = await startJob(world, 'TFJob', {
          namespace,
          name: 'taken',
          before: takeName,
        });
        await taken.waitsFor('NameTaken', 'PodGroup');
        await world.client.delete(PLUGINS, taken.name);
        await taken.isRunning();
        await operator.kill();
      },
      240_000,
    );
  });

  describe('an MPIJob of v2beta1', () => {
    onlyVirtualTest(
      'has a gang, which leaves out a launcher that waits for the workers',
      async () => {
        const definition = { name: `podgroups.${VOLCANO.group}` };
        if (!(await world.client.get(CustomResourceDefinition, definition))) await install(VOLCANO);
        const { namespace, operator } = await ownOperator('--gang-scheduler-name=volcano');
        for (const [policy, minMember] of Object.entries({
          AtStartup: 3,
          WaitForWorkersReady: 2,
        })) {
          const mpi = await new MpiDriver(world, namespace).start({
            launcherCreationPolicy: policy,
          });
          const group = await eventually(() => world.read(VOLCANO, mpi.named('')));
          expect([group.spec.minMember, await mpi.pods()]).toEqual([minMember, []]);

          await world.client.patch(VOLCANO, group.metadata, { status: { phase: 'Inqueue' } });
          await eventually(async () => expect(await mpi.pods()).toHaveLength(minMember));
          for (const { metadata, spec } of await mpi.pods()) {
            const name = metadata.annotations['scheduling.k8s.io/group-name'];
            expect([name, spec.schedulerName]).toEqual(['pi', 'volcano']);
          }
          await world.client.delete(MPIJobV2, mpi.job.metadata);
          await eventually(async () =>
            expect([await mpi.pods(), await mpi.list(VOLCANO)]).toEqual([[], []]),
          );
        }
        await operator.kill();
      },
    );
  });
});
