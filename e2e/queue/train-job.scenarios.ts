// A TrainJob's Pods come from its runtime, and its admission is a runtime patch.
import { expect } from '@jest/globals';
import { JobSet, TrainJob } from '@headway-k8s/api';
import { ConfigMap, controllerReference, Job } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { jobs } from '../harness/frameworks.js';
import { consistently, eventually } from '../harness/index.js';
import { PENDING, RELEASED, SLOW_TO_STOP } from '../harness/manifests.js';
import { SPOT_TOLERATION, Team } from '../harness/team.js';
import { podPatch, startTrainJob, step } from '../training/train-job.fixture.js';
import { forbid } from './jobs-policy.fixture.js';

const OWN = { key: 'own', operator: 'Exists' };
const KUEUE = 'kueue.x-k8s.io/manager';
const queued = (team, options = {}) => startTrainJob(team, { queue: 'main', ...options });
const withoutTimes = ({ spec }) => spec.runtimePatches.map(({ time, ...patch }) => patch);
const snapshotOf = (team) => ({ namespace: team.namespace, name: 'train-runtime-snapshot' });

export function trainJobQueueScenarios(world) {
  test.concurrent("keeps its runtime's tolerations, has one patch of the queue's, and moves to another flavor", async () => {
    const team = await Team.create(world, { spot: 4, reserved: 0 });
    const own = podPatch({ nodeSelector: { 'kubernetes.io/os': 'linux' } });
    const trainer = { numNodes: 2, resourcesPerNode: { requests: { cpu: '2' } } };
    const { job, ...train } = await queued(team, {
      spec: { tolerations: [OWN] },
      job: { trainer, runtimePatches: [own] },
    });
    expect(job.spec.suspend).toBe(true);
    const [first] = await team.runs(job, 'spot', 2);
    expect(first.spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux', pool: 'spot' });
    expect(first.spec.tolerations).toEqual(expect.arrayContaining([OWN, SPOT_TOLERATION]));
    const { status } = await team.workloadOf(job, { PodsReady: 'True/Started' });
    expect(status.admission.podSetAssignments).toMatchObject([
      { name: 'node', count: 2, resourceUsage: { cpu: '4' } },
    ]);
    await train.has({});

    // Its manifest is applied again.
    const reapplied = await train.edit({ runtimePatches: [own] });
    expect(withoutTimes(reapplied).map(({ manager }) => manager)).toEqual([own.manager, KUEUE]);

    await team.setActive(job, false);
    await team.workloadOf(job, RELEASED);
    expect(withoutTimes(await team.read(job))).toEqual(withoutTimes(job));
    await team.setQuota({ spot: 0, reserved: 4 });
    await team.setActive(job, true);
    const [second] = await team.runs(job, 'reserved', 2);
    expect(second.spec.tolerations).toContainEqual(OWN);
    expect(second.spec.tolerations).not.toContainEqual(SPOT_TOLERATION);

    await team.script(job, { runFor: '0s' });
    await team.workloadOf(job, { Finished: 'True/Succeeded' });
    expect(await team.workloads()).toHaveLength(1);
  });

  virtualTest.each(['deactivated', 'deleted'])(
    'that is %s keeps its quota until its Pods have stopped',
    async (how) => {
      const team = await Team.create(world, { reserved: 1 });
      const { job } = await queued(team, SLOW_TO_STOP);
      await team.runs(job);
      const next = await team.submit(jobs.make('next'));
      await (how === 'deleted' ? team.remove(job) : team.setActive(job, false));
      await team.workloadOf(next, PENDING);
      await consistently(() => team.workloadOf(next, PENDING), 20_000);
      await team.script(job, { stopAfter: '0s' });
      await team.runs(next);
    },
  );

  virtualTest('says why its patch is refused, and gives its quota back', async () => {
    const team = await Team.create(world, { reserved: 0 });
    const { job } = await queued(team);
    await team.workloadOf(job, PENDING);
    const probe = () =>
      world.client.patch(TrainJob, job.metadata, { spec: { suspend: false } }, { dryRun: true });
    await forbid(team, TrainJob, 'object.spec.suspend == true', 'a change freeze is on', probe);
    await team.setQuota({ reserved: 1 });
    expect(await team.waits(job, 'FailedToStart')).toContain('a change freeze is on');
    await eventually(() => team.workloadOf(job, { Evicted: 'True/FailedToStart' }), 300_000);
  });

  virtualTest(
    "frees an initializer's quota, and is ready before the nodes that wait for it exist",
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const dependsOn = [{ name: 'dataset-initializer', status: 'Complete' }];
      const replicatedJobs = [step('dataset-initializer'), step('node', { dependsOn })];
      const { job } = await queued(team, { jobSet: { replicatedJobs } });
      await team.workloadOf(job, { PodsReady: 'True/Started' });
      const next = await team.submit(jobs.make('next'));
      await team.workloadOf(next, PENDING);
      await team.script(job, { runFor: '0s' });
      await team.runs(next);
    },
  );

  virtualTest(
    'runs on when its runtime is edited, and when both that and its snapshot are gone',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const { job, runtime } = await queued(team);
      const [{ metadata }] = await team.runs(job);
      const runsOn = () =>
        consistently(
          async () => expect((await team.runs(job))[0].metadata.uid).toBe(metadata.uid),
          10_000,
        );
      await team.edit(runtime, { spec: { mlPolicy: { numNodes: 3 } } });
      await runsOn();
      await team.remove(runtime);
      await world.client.delete(ConfigMap, snapshotOf(team));
      await runsOn();
    },
  );

  virtualTest('is stopped and charged again if its snapshot is edited', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const train = await queued(team);
    await team.runs(train.job);
    const runtime = JSON.parse((await world.read(ConfigMap, snapshotOf(team))).data.runtime);
    runtime.spec.mlPolicy.numNodes = 3;
    await world.client.patch(ConfigMap, snapshotOf(team), {
      data: { runtime: JSON.stringify(runtime) },
    });
    await train.hasNoPods();
    await eventually(async () =>
      expect((await team.workloadOf(train.job, PENDING)).spec.podSets[0].count).toBe(3),
    );
  });

  virtualTest('is evicted if a Job under its JobSet runs more than was granted', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const train = await queued(team);
    await team.runs(train.job);
    const jobSet = await train.jobSet();
    const [{ metadata, spec }] = await team.list(Job);
    await world.operator('jobset').kill();
    await world.client.delete(Job, metadata);
    await train.hasNoPods();
    const template = structuredClone(spec.template);
    template.spec.containers[0].resources.requests.cpu = '8';
    await team.submit({
      kind: 'Job',
      metadata: { name: metadata.name, ownerReferences: [controllerReference(jobSet)] },
      spec: { template },
    });
    await eventually(async () => {
      const { status } = await team.workloadOf(train.job);
      expect(status.conditions.find(({ type }) => type === 'Evicted').message).toContain('8 cpu');
    });
  });

  virtualTest('shares its quota with no JobSet but its own', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const { job } = await queued(team);
    await team.runs(job);
    const claimant = await team.submit({
      kind: JobSet.kind,
      metadata: {
        name: 'claimant',
        labels: job.metadata.labels,
        ownerReferences: [controllerReference(job)],
      },
      spec: { replicatedJobs: [step('node')] },
    });
    await team.workloadOf(claimant, PENDING);
  });
}
