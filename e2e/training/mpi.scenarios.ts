// The MPIJob of `v2beta1`.
import { expect } from '@jest/globals';
import { MPIJob, MPIJobV2 } from '@headway-k8s/api';
import { Job, Pod, Secret, Service } from '@headway-k8s/core';
import { onlyVirtualTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { MpiDriver, mpiJob, NEVER_READY, RUNNING, startMpi, SUCCEEDED } from './mpi.fixture.js';
import { envOf, LABEL, startJob } from './scene.js';

const uidOf = (object) => object?.metadata.uid;
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);
const WAITS = { launcherCreationPolicy: 'WaitForWorkersReady' };

export function mpiScenarios(world) {
  test.concurrent('runs its launcher as a Job, which reaches its workers by name with one key', async () => {
    const mpi = await startMpi(world, {
      slotsPerWorker: 4,
      runPolicy: { cleanPodPolicy: 'Running' },
    });
    const { replicaStatuses } = await mpi.is(RUNNING);
    expect(replicaStatuses).toEqual({ Launcher: { active: 1 }, Worker: { active: 2 } });
    const [launcher] = await mpi.has('launcher', 1);
    const workers = await mpi.has('worker', 2);
    const host = (index) => `pi-worker-${index}.pi.${mpi.namespace}.svc`;
    await eventually(async () =>
      expect(await mpi.files()).toEqual({
        hostfile: `${host(0)} slots=4\n${host(1)} slots=4\n`,
        'discover_hosts.sh': `#!/bin/sh\necho ${host(0)}\necho ${host(1)}\n`,
      }),
    );
    expect(envOf(launcher)).toMatchObject({ OMPI_MCA_orte_default_hostfile: '/etc/mpi/hostfile' });
    expect(workers[1].spec).toMatchObject({
      hostname: 'pi-worker-1',
      subdomain: 'pi',
      containers: [{ command: ['/usr/sbin/sshd', '-De'] }],
    });
    const { selector } = (await world.read(Service, mpi.named(''))).spec;
    for (const { metadata } of [launcher, ...workers])
      expect(metadata.labels).toMatchObject(selector);
    expect((await world.read(Secret, mpi.named('-ssh'))).type).toBe('kubernetes.io/ssh-auth');

    await mpi.endLauncher(0);
    await mpi.is(SUCCEEDED);
    await eventually(async () => expect(namesOf(await mpi.pods())).toEqual(namesOf([launcher])));
  });

  test.concurrent('shares its CRD with v1, and neither version turns into the other', async () => {
    const mpi = await startMpi(world);
    const old = await startJob(world, 'MPIJob', { namespace: mpi.namespace });
    await Promise.all([mpi.is(RUNNING), old.isRunning()]);
    expect(namesOf(await mpi.list(Job))).toEqual(['pi-launcher']);
    expect(await old.suffixes()).toEqual(['launcher', 'worker-0']);
    expect((await old.read()).spec).toEqual(old.created.spec);
    expect([namesOf(await mpi.list(MPIJob)), namesOf(await mpi.list(MPIJobV2))]).toEqual([
      ['job'],
      ['pi'],
    ]);

    const edit = { spec: { slotsPerWorker: 2 } };
    await expect(world.client.patch(MPIJobV2, old.name, edit)).rejects.toThrow(
      'cannot change between',
    );
    // kubectl edits in the preferred version, which is v1.
    await world.client.patch(MPIJob, mpi.job.metadata, edit);
    await eventually(async () => expect((await mpi.files()).hostfile).toContain('slots=2'));
  });

  test.concurrent.each([
    ['spec.mpiReplicaSpecs.Launcher', ({ spec }) => delete spec.mpiReplicaSpecs.Launcher],
    [
      'spec.mpiReplicaSpecs.Worker.replicas',
      ({ spec }) => (spec.mpiReplicaSpecs.Worker.replicas = 0),
    ],
    ['Worker.restartPolicy', ({ spec }) => (spec.mpiReplicaSpecs.Worker.restartPolicy = 'Always')],
    ['spec.mpiImplementation', ({ spec }) => (spec.mpiImplementation = 'MVAPICH')],
    ['spec.runPolicy.managedBy', ({ spec }) => (spec.runPolicy = { managedBy: 'example.com/me' })],
    ['metadata.name', ({ metadata }) => (metadata.name = '3d')],
    [
      'spec.sshAuthMountPath',
      (job) => {
        job.apiVersion = 'kubeflow.org/v1';
        job.spec.sshAuthMountPath = '/home/user/.ssh';
      },
    ],
  ])('is refused for a bad %s', async (field, spoil) => {
    const job = mpiJob();
    spoil(job);
    await expect((await MpiDriver.in(world)).submit(job)).rejects.toThrow(field);
  });

  onlyVirtualTest('that is invalid and got past the webhook fails, and says why', async () => {
    world.cluster.webhooks.clear();
    const mpi = await startMpi(world, { workers: 0 });
    const { conditions } = await mpi.is({ Failed: 'True/MPIJobFailed' });
    expect(conditions.at(-1).message).toContain('spec.mpiReplicaSpecs.Worker.replicas');
  });

  virtualTest.each([
    ['Intel', { I_MPI_HYDRA_HOST_FILE: '/etc/mpi/hostfile', I_MPI_PERHOST: '2' }],
    ['MPICH', { HYDRA_HOST_FILE: '/etc/mpi/hostfile' }],
  ])('for %s has its variables and its form of hostfile', async (mpiImplementation, variables) => {
    const mpi = await startMpi(world, { mpiImplementation, slotsPerWorker: 2, workers: 1 });
    const [launcher] = await mpi.has('launcher', 1);
    expect(envOf(launcher)).toMatchObject(variables);
    expect((await mpi.files()).hostfile).toBe(`pi-worker-0.pi.${mpi.namespace}.svc:2\n`);
  });

  virtualTest(
    'with runLauncherAsWorker lists the launcher first, and lets it see its GPUs',
    async () => {
      const mpi = await startMpi(world, { runLauncherAsWorker: true, workers: 1 });
      const pods = [...(await mpi.has('launcher', 1)), ...(await mpi.has('worker', 1))];
      expect((await mpi.files()).hostfile).toMatch(/^pi-launcher\.pi\..*\npi-worker-0\./);
      expect(pods.map(({ metadata }) => metadata.labels[`${LABEL}replica-index`])).toEqual([
        '0',
        '1',
      ]);
      expect(Object.keys(envOf(pods[0]))).not.toContain('NVIDIA_VISIBLE_DEVICES');
      expect((await world.read(Service, mpi.named(''))).spec.publishNotReadyAddresses).toBe(true);
    },
  );

  virtualTest(
    'waits for its workers before it makes a launcher, and again after a resume',
    async () => {
      const mpi = await startMpi(world, { ...WAITS, worker: NEVER_READY });
      for (let round = 0; round < 2; round++) {
        await mpi.has('worker', 2);
        await consistently(async () => expect(await mpi.launcher()).toBeUndefined(), 5000);
        await mpi.tell('worker', { readyAfter: '0s' });
        await mpi.is(RUNNING);
        await mpi.suspend(true);
        await mpi.is({ Suspended: 'True/MPIJobSuspended' });
        await mpi.suspend(false);
        await mpi.is({ Suspended: 'False/MPIJobResumed' });
      }
    },
  );

  virtualTest("takes its template's selector as it is at each resume", async () => {
    const select = (nodeSelector) => ({ template: { spec: { nodeSelector } } });
    const mpi = await startMpi(world, {
      launcher: { spec: { nodeSelector: { 'kubernetes.io/os': 'linux' } } },
    });
    await mpi.is(RUNNING);
    await mpi.suspend(true);
    await mpi.has('launcher', 0);
    await mpi.edit(mpi.job, { spec: { mpiReplicaSpecs: { Launcher: select(null) } } });
    await mpi.suspend(false);
    expect((await mpi.has('launcher', 1))[0].spec.nodeSelector).toBeUndefined();
  });

  virtualTest(
    'whose launcher runs out of retries before its workers are up starts it again once they are',
    async () => {
      const mpi = await startMpi(world, { worker: NEVER_READY, runPolicy: { backoffLimit: 0 } });
      await mpi.endLauncher(255);
      await mpi.is({ Restarting: 'True/MPIJobRestarting' });
      await eventually(async () => expect(await mpi.launcher()).toBeUndefined());
      await consistently(async () => expect(await mpi.launcher()).toBeUndefined(), 5000);
      await mpi.tell('worker', { readyAfter: '0s' });
      await mpi.endLauncher(3);
      const { conditions } = await mpi.is({ Failed: 'True/BackoffLimitExceeded' });
      expect(conditions.at(-1).message).toContain('exit code 3');
    },
  );

  virtualTest('meets its deadline even if its launcher is never made', async () => {
    const runPolicy = { activeDeadlineSeconds: 20 };
    const mpi = await startMpi(world, { ...WAITS, worker: NEVER_READY, runPolicy });
    await mpi.is({ Failed: 'True/DeadlineExceeded' });
    await mpi.has('worker', 0);
  });

  async function evictWorker(mpi) {
    await mpi.is(RUNNING);
    const [worker] = await mpi.has('worker', 2);
    const status = { phase: 'Failed', reason: 'Evicted', message: 'The node was low on memory.' };
    await world.client.patch(Pod, worker.metadata, { status }, { subresource: 'status' });
    return worker;
  }

  virtualTest('fails when a worker is evicted, and stops its launcher', async () => {
    const mpi = await startMpi(world);
    await evictWorker(mpi);
    const { conditions } = await mpi.is({ Failed: 'True/MPIJobEvicted' });
    expect(conditions.at(-1).message).toContain('low on memory');
    await mpi.has('launcher', 0);
  });

  virtualTest('replaces an evicted worker under OnFailure', async () => {
    const mpi = await startMpi(world, { worker: { restartPolicy: 'OnFailure' } });
    const evicted = await evictWorker(mpi);
    await eventually(async () =>
      expect((await mpi.pods()).map(uidOf)).not.toContain(uidOf(evicted)),
    );
    await mpi.has('worker', 2);
    await mpi.is(RUNNING);
  });

  virtualTest('says so when a worker has died and its launcher runs on', async () => {
    const mpi = await startMpi(world);
    await mpi.is(RUNNING);
    await mpi.tell('worker', { runFor: '0s', exitCode: 1 });
    await mpi.waitsFor('PodFailed', 'pi-worker-0');
  });

  onlyVirtualTest(
    'names a launcher that cannot pull its image, before a worker that is unready',
    async () => {
      const launcher = { script: { stuck: 'ImagePullBackOff' } };
      const mpi = await startMpi(world, { launcher, worker: NEVER_READY });
      await mpi.has('worker', 2);
      await consistently(() => mpi.has('worker', 2), 90_000);
      await mpi.waitsFor('ImagePullFailed', 'pi-launcher');
    },
  );

  virtualTest('is scaled under a launcher that keeps running', async () => {
    const mpi = await startMpi(world);
    const [launcher] = await mpi.has('launcher', 1);
    for (const replicas of [3, 1]) {
      await mpi.edit(mpi.job, { spec: { mpiReplicaSpecs: { Worker: { replicas } } } });
      await mpi.has('worker', replicas);
      await eventually(async () =>
        expect((await mpi.files())['discover_hosts.sh'].match(/echo/g)).toHaveLength(replicas),
      );
    }
    expect((await mpi.inRole('launcher')).map(uidOf)).toEqual([uidOf(launcher)]);
  });

  virtualTest(
    'that has succeeded frees its workers, and does not run again once its TTL has taken its launcher',
    async () => {
      const mpi = await startMpi(world, { runPolicy: { ttlSecondsAfterFinished: 0 } });
      await mpi.endLauncher(0);
      await mpi.is(SUCCEEDED);
      await mpi.has('worker', 0);
      await consistently(
        async () => expect([await mpi.launcher(), await mpi.livePods()]).toEqual([undefined, []]),
        5000,
      );
    },
  );
}
