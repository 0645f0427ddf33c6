// Quota is held until the Pods of an ended or deleted job stop, and they can be made to.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { JobSet, Workload } from '@headway-k8s/api';
import { Job, Pod } from '@headway-k8s/core';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { job, jobSet, kindOf, PENDING } from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';
import {
  cpusInUse,
  key,
  PREEMPTS,
  pyTorchJob,
  submitUrgent,
  teamWithDefault,
  uses,
} from './tenant.fixture.js';

const KEPT = { metadata: { finalizers: ['example.com/keep'] } };

export function leftoverScenarios(world) {
  async function succeededWithWorkers(team, options?) {
    const created = await team.submit(pyTorchJob('done', 2, options));
    await team.runs(created, 'reserved', 3);
    await team.scriptPods({ runFor: '0s' }, { 'training.kubeflow.org/replica-type': 'master' });
    expect(await team.waits(created, 'PodsOutliveJob')).toContain('done-worker-0, done-worker-1');
    return created;
  }

  const workersOf = async (team) =>
    (await team.list(Pod, { 'training.kubeflow.org/replica-type': 'worker' })).map(
      ({ status }) => status.reason,
    );

  virtualTest.concurrent.each([undefined, 'None'])(
    'the workers of a succeeded job with cleanPodPolicy %s keep its quota, until a minute has passed and another job waits',
    async (cleanPodPolicy) => {
      const team = await Team.create(world, { reserved: 3 });
      const done = await succeededWithWorkers(team, { job: { runPolicy: { cleanPodPolicy } } });
      const hopeless = await team.submit(job('hopeless', { cpu: '4' }));
      await sleep(90_000);
      await team.workloadOf(hopeless, PENDING);
      expect(await cpusInUse(team)).toBe(2);
      expect(conditionsOf(await team.workloadOf(done)).Finished).toBeUndefined();

      await team.runs(await team.submit(job('next', { cpu: '3' })));
      expect(await workersOf(team)).toEqual(['DeadlineExceeded', 'DeadlineExceeded']);
      await team.workloadOf(done, { Finished: 'True/Succeeded' });
    },
  );

  virtualTest.concurrent('those workers have their minute, even if another job waits', async () => {
    const team = await Team.create(world, { reserved: 3 });
    await succeededWithWorkers(team);
    const next = await team.submit(job('next', { cpu: '3' }));
    await sleep(40_000);
    await team.workloadOf(next, PENDING);
    await sleep(20_000);
    await team.runs(next);
  });

  test.concurrent('those workers can be preempted at once, and their Pods are kept for their logs', async () => {
    const team = await Team.create(world, { reserved: 3 }, PREEMPTS);
    await succeededWithWorkers(team);
    await team.runs(await submitUrgent(team, '3'));
    expect(await workersOf(team)).toEqual(['DeadlineExceeded', 'DeadlineExceeded']);
  });

  const DELETIONS = [
    ['Job', 'but kept by a finalizer', () => job('low', { pods: 2, ...KEPT }), 'Background'],
    [
      'JobSet',
      'but kept by a finalizer',
      () => jobSet('low', { replicas: 2, ...KEPT }),
      'Background',
    ],
    ['PyTorchJob', 'but kept by a finalizer', () => pyTorchJob('low', 1, KEPT), 'Background'],
    ['Job', 'without its Pods', () => job('low', { pods: 2 }), 'Orphan'],
    ['JobSet', 'without its Jobs', () => jobSet('low', { replicas: 2 }), 'Orphan'],
    ['PyTorchJob', 'without its Pods', () => pyTorchJob('low', 1), 'Orphan'],
  ];

  async function deleted(team, manifest, propagation) {
    const created = await team.submit(manifest);
    await team.runs(created, 'reserved', 2);
    const workload = await team.workloadOf(created);
    await world.client.delete(kindOf(created), created.metadata, { propagation });
    await team.waits(workload, 'PodsNotStopped', Workload);
    expect(await cpusInUse(team)).toBe(2);
    return workload;
  }

  matrixTest.concurrent.each(DELETIONS)(
    'a %s that is deleted %s can be preempted',
    async (_kind, _how, make, propagation) => {
      const team = await Team.create(world, { reserved: 2 }, PREEMPTS);
      await deleted(team, make(), propagation);
      await team.runs(await submitUrgent(team, '2'));
      expect(await cpusInUse(team)).toBe(2);
    },
  );

  virtualTest.concurrent.each(DELETIONS)(
    'a %s that is deleted %s still runs out of time',
    async (_kind, _how, make, propagation) => {
      const team = await Team.create(world, { reserved: 2 });
      const manifest = make();
      manifest.metadata.labels[key('max-exec-time-seconds')] = '40';
      const workload = await deleted(team, manifest, propagation);
      await sleep(40_000);
      await team.shows(workload, {
        Evicted: 'True/DeactivatedDueToMaximumExecutionTimeExceeded',
        Finished: 'True/OwnerNotFound',
      });
    },
  );

  virtualTest.concurrent.each([
    ['main', () => Team.create(world, { reserved: 1 })],
    ['default', () => teamWithDefault(world, { reserved: 1 })],
  ])(
    'an orphaned Job runs on, and is queued in %s once its parent has no quota',
    async (queue, makeTeam) => {
      const team = await makeTeam();
      const manifest = jobSet('parent', { queue });
      manifest.spec.replicatedJobs[0].template.spec.completions = 1000;
      const parent = await team.submit(manifest);
      const [pod] = await team.runs(parent);
      const next = await team.submit(job('next'));
      await world.client.delete(JobSet, parent.metadata, { propagation: 'Orphan' });
      await sleep(20_000);
      expect(await team.runs(parent)).toMatchObject([{ metadata: { uid: pod.metadata.uid } }]);

      await eventually(async () => {
        await team.script(parent, { runFor: '0s' });
        expect(await team.podsOf(next)).toHaveLength(1);
      });
      const orphan = await world.read(Job, { namespace: team.namespace, name: 'parent-main-0' });
      expect((await team.workloadOf(orphan, PENDING)).spec.queueName).toBe(queue);
      await uses(team, 1);
    },
  );

  virtualTest.concurrent(
    "no job can take over the Workload that holds an orphan's quota",
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const { metadata } = await deleted(team, job('gone', { pods: 2 }), 'Orphan');
      const labels = { [key('prebuilt-workload-name')]: metadata.name };
      const heir = await team.submit(job('heir', { pods: 2, labels }));
      expect(await team.waits(heir, 'PrebuiltWorkloadTaken')).toContain('made for another job');
    },
  );

  virtualTest.concurrent('an eviction does not wait for an unqueued copy of its job', async () => {
    const team = await Team.create(world, { reserved: 2 }, PREEMPTS);
    const original = await team.submit(pyTorchJob('original', 1));
    await team.runs(original, 'reserved', 2);
    const { kind, metadata, spec } = await team.read(original);
    const copy = await team.submit({
      kind,
      metadata: { name: 'copy', annotations: metadata.annotations },
      spec,
    });
    expect(JSON.stringify(copy.spec)).not.toContain(metadata.uid);
    // Only a new job loses the label that names the original.
    await team.edit(copy, { spec });
    await uses(team, 4);
    await team.runs(await submitUrgent(team, '2'));
    expect(await team.livePods({ 'training.kubeflow.org/job-name': 'copy' })).toHaveLength(2);
  });
}
