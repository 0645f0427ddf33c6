// A TrainJob that no queue holds.
import { expect } from '@jest/globals';
import { crds, JobSet, TrainJob } from '@headway-k8s/api';
import { ConfigMap, CustomResourceDefinition, Secret } from '@headway-k8s/core';
import { onlyVirtualTest, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { installPodGroups, PLUGINS, VOLCANO } from '../harness/pod-groups.js';
import { Team } from '../harness/team.js';
import { forbid } from '../queue/jobs-policy.fixture.js';
import { containing, WhyDriver } from '../why/why.fixture.js';
import { envOf } from './scene.js';
import { podPatch, runtimeOf, startTrainJob, step, trainJobOf } from './train-job.fixture.js';

const COMPLETE = { Complete: 'True/AllJobsCompleted' };
const SUSPENDED = { Suspended: 'True/Suspended' };
const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export const WITH_CLAIM = {
  jobSet: { volumeClaimPolicies: [{ templates: [{ metadata: { name: 'data' }, spec: CLAIM }] }] },
  container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
};

const inAnyPool = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: 'pool', operator: 'Exists' }] }],
    },
  },
};

/** Stores a job as if no webhook were registered. */
async function submitUnchecked(team, manifest) {
  const { webhooks } = team.world.cluster;
  const registered = [...webhooks];
  webhooks.clear();
  const job = await team.submit(manifest);
  for (const [operator, rules] of registered) webhooks.set(operator, rules);
  return job;
}

export function trainJobScenarios(world) {
  test.concurrent('runs as a JobSet, has no condition while it runs, and completes', async () => {
    const team = await Team.create(world);
    const runtimePatches = [podPatch({}, { metadata: { labels: { team: 'a' } } })];
    const train = await startTrainJob(team, { job: { trainer: { numNodes: 2 }, runtimePatches } });
    expect(train.job.spec.runtimePatches[0].time).toEqual(expect.any(String));
    const [pod] = await train.runs(2);
    expect(envOf(pod)).toMatchObject({ PET_NNODES: '2', PET_MASTER_ADDR: 'train-node-0-0.train' });
    expect((await train.jobSet()).metadata.labels).toEqual({ team: 'a' });
    await train.has({});
    await expect(train.edit({ runtimePatches: null })).rejects.toThrow(
      'only while the job is suspended',
    );
    await expect(train.edit({ trainer: { numNodes: 3 } })).rejects.toThrow('cannot be changed');

    await train.edit({ suspend: true });
    await train.has(SUSPENDED);
    await train.hasNoPods();
    const moved = podPatch({ nodeSelector: { pool: 'reserved' } });
    await eventually(() => train.edit({ suspend: false, runtimePatches: [moved] }));
    expect((await train.runs(2))[0].spec.nodeSelector).toEqual({ pool: 'reserved' });
    expect((await train.jobSet()).metadata.labels).toBeUndefined();
    await train.has({});

    await team.script(train.job, { runFor: '0s' });
    const { status } = await train.has(COMPLETE);
    expect(status.jobsStatus).toMatchObject([{ name: 'node', succeeded: 1, active: 0 }]);
  });

  test.concurrent('is refused with the path of each bad field, and so is a runtime', async () => {
    const team = await Team.create(world);
    await expect(team.submit(trainJobOf('absent'))).rejects.toThrow(
      'spec.runtimeRef.name: TrainingRuntime absent does not exist',
    );
    const replicatedJobs = [{ ...step('node'), replicas: 2 }];
    await expect(team.submit(runtimeOf('two', { jobSet: { replicatedJobs } }))).rejects.toThrow(
      'spec.template.spec.replicatedJobs[0].replicas: must be 1',
    );
    const job = { trainer: { env: [{ name: 'PET_NNODES', value: '1' }] } };
    await expect(startTrainJob(team, { job })).rejects.toThrow('spec.trainer.env[0]: PET_NNODES');
  });

  test.concurrent('under MPI gets a key and a hostfile, and its launcher decides its end', async () => {
    const team = await Team.create(world);
    const dependsOn = [{ name: 'node', status: 'Ready' }];
    const train = await startTrainJob(team, {
      policies: { mlPolicy: { mpi: { runLauncherAsNode: true } } },
      jobSet: {
        successPolicy: { operator: 'All', targetReplicatedJobs: ['launcher'] },
        replicatedJobs: [
          step('node', { ancestor: null }),
          step('launcher', { ancestor: 'trainer', dependsOn }),
        ],
      },
      job: { trainer: { numNodes: 3, numProcPerNode: 4 } },
    });
    await train.runs(3);
    const named = (kind, suffix) =>
      world.read(kind, { ...train.job.metadata, name: `train-mpi-${suffix}` });
    expect((await named(ConfigMap, 'hostfile')).data.hostfile).toBe(
      ['node-0-0', 'node-0-1', 'launcher-0-0']
        .map((host) => `train-${host}.train slots=4\n`)
        .join(''),
    );
    expect(atob((await named(Secret, 'ssh-auth')).data['ssh-publickey'])).toMatch(
      /^ecdsa-sha2-nistp521 /,
    );
    await team.scriptPods(
      { runFor: '0s' },
      { 'jobset.sigs.k8s.io/replicatedjob-name': 'launcher' },
    );
    await train.has(COMPLETE);
    await train.hasNoPods();
  });

  virtualTest.each([
    [0, COMPLETE],
    [1, { Failed: 'True/FailedJobs' }],
  ])(
    'that exits %d keeps its result, and does not run again, once its JobSet is deleted',
    async (exitCode, ending) => {
      const team = await Team.create(world);
      const jobSets = await team.record(JobSet);
      const train = await startTrainJob(team, { jobSet: { ttlSecondsAfterFinished: 0 } });
      await train.runs();
      // A TTL of 0 would delete the result before the operator is back.
      await world.operator('training').kill();
      await team.script(train.job, { runFor: '0s', exitCode });
      await eventually(async () =>
        expect((await train.jobSet()).status.terminalState).toBeDefined(),
      );
      await consistently(train.jobSet, 5000);
      await world.operator('training').start();
      await train.hasNoJobSet();
      await consistently(() => train.has(ending), 10_000);
      expect(jobSets.added()).toHaveLength(1);
      await jobSets.stop();
    },
  );

  virtualTest('counts its deadline from its last resume, and then deletes its JobSet', async () => {
    const team = await Team.create(world);
    const train = await startTrainJob(team, { job: { suspend: true, activeDeadlineSeconds: 20 } });
    await train.has(SUSPENDED);
    await consistently(() => train.has(SUSPENDED), 30_000);
    await train.edit({ suspend: false });
    await train.runs();
    await consistently(() => train.runs(), 10_000);
    await train.has({ Suspended: 'False/Resumed', Failed: 'True/DeadlineExceeded' });
    await train.hasNoJobSet();
  });

  virtualTest(
    'runs its snapshot, and can be suspended and resumed once its runtime is gone',
    async () => {
      const team = await Team.create(world);
      const train = await startTrainJob(team);
      await train.runs();
      await team.edit(train.runtime, { spec: { mlPolicy: { numNodes: 3 } } });
      await team.remove(await train.jobSet());
      await team.remove(train.runtime);
      await train.edit({ suspend: true });
      await train.has(SUSPENDED);
      await train.edit({ suspend: false });
      await train.has({});
      expect(envOf((await train.runs(1))[0]).PET_NNODES).toBe('1');
    },
  );

  virtualTest(
    'gets a new JobSet for a new affinity, unless that would delete its claims',
    async () => {
      const team = await Team.create(world);
      const runtimePatches = [podPatch({ affinity: inAnyPool })];
      const plain = await startTrainJob(team, { job: { suspend: true } });
      await eventually(plain.jobSet);
      await plain.edit({ suspend: false, runtimePatches });
      expect((await plain.runs())[0].spec.affinity).toEqual(inAnyPool);

      const keeping = await startTrainJob(
        team,
        { ...WITH_CLAIM, job: { suspend: true } },
        'keeping',
      );
      await eventually(async () =>
        expect((await team.read(keeping.job)).status.jobsStatus).toHaveLength(1),
      );
      await expect(keeping.edit({ runtimePatches })).rejects.toThrow('volume claims');
    },
  );

  virtualTest('says why its JobSet is refused, and goes on once it is not', async () => {
    const team = await Team.create(world);
    const probe = {
      kind: 'JobSet',
      metadata: { name: 'probe', namespace: team.namespace },
      spec: { replicatedJobs: [step('node')] },
    };
    const lift = await forbid(
      team,
      JobSet,
      'false',
      'no JobSets today',
      () => world.client.create(JobSet, probe, { dryRun: true }),
      'CREATE',
    );
    const train = await startTrainJob(team);
    await train.waitsFor('TrainJobResourcesCreationFailed', 'no JobSets today');
    await lift();
    await train.runs();
  });

  onlyVirtualTest(
    'that got past the webhook waits for a runtime, and fails for a bad field',
    async () => {
      const team = await Team.create(world);
      const early = await submitUnchecked(team, trainJobOf('late'));
      await world.untilWaiting(
        TrainJob,
        early.metadata,
        'training',
        'RuntimeNotFound',
        'TrainingRuntime late',
      );
      await new WhyDriver(world, team.namespace).until(early, ({ causes }) =>
        expect(causes).toMatchObject([{ reason: 'RuntimeNotFound' }]),
      );
      await team.submit(runtimeOf('late'));
      await team.runs(early);

      const runtimeRef = { kind: 'TrainingRuntime', name: 'late' };
      for (const [name, job, reason, words] of [
        ['none', { runtimeRef, trainer: { numNodes: 0 } }, 'InvalidSpec', 'spec.trainer.numNodes'],
        [
          'odd',
          { runtimeRef: { kind: 'Pod', name: 'a' } },
          'TrainingRuntimeNotSupported',
          'spec.runtimeRef',
        ],
      ]) {
        const bad = await submitUnchecked(team, trainJobOf(name, { job }));
        await eventually(async () =>
          expect((await team.read(bad)).status.conditions).toMatchObject([
            { type: 'Failed', reason, message: containing(words) },
          ]),
        );
      }
    },
  );

  virtualTest.each([
    ['node', 'trainer'],
    ['ranks', 'trainer'],
  ])('names the Pod of %s that cannot start, to `why` as well', async (name, ancestor) => {
    const team = await Team.create(world);
    const replicatedJobs = [step(name, { ancestor, script: { stuck: 'ImagePullBackOff' } })];
    const train = await startTrainJob(team, { jobSet: { replicatedJobs } });
    await train.waitsFor('ImagePullFailed', `train-${name}-0-0`);
    await new WhyDriver(world, team.namespace).until(train.job, ({ causes }) =>
      expect(causes).toMatchObject([{ reason: 'ImagePullFailed', object: { kind: 'Pod' } }]),
    );
  });

  virtualTest.each([
    ['coscheduling', PLUGINS],
    ['volcano', VOLCANO],
  ])(
    'has a %s gang of only the Pods that exist together, while it may run',
    async (policy, kind) => {
      const team = await Team.create(world);
      const dependsOn = [{ name: 'model-initializer', status: 'Complete' }];
      const train = await startTrainJob(team, {
        policies: { podGroupPolicy: { [policy]: {} } },
        jobSet: {
          replicatedJobs: [
            step('model-initializer', { script: { runFor: '1s' } }),
            step('node', { dependsOn }),
          ],
        },
        job: { trainer: { numNodes: 2 } },
      });
      await train.waitsFor('CRDNotInstalled', 'PodGroup');
      await installPodGroups(world.client, kind);
      await train.runs(2);
      expect(await team.list(kind)).toMatchObject([
        { spec: { minMember: 2, minResources: { cpu: '2' } } },
      ]);
      const members = (await team.pods()).filter(({ metadata: { labels, annotations } }) =>
        [
          labels['scheduling.x-k8s.io/pod-group'],
          annotations['scheduling.k8s.io/group-name'],
        ].includes('train'),
      );
      expect(members.map(({ spec }) => spec.containers[0].name)).toEqual(['node', 'node']);
      await train.edit({ suspend: true });
      await eventually(async () => expect(await team.list(kind)).toEqual([]));
    },
  );
}

/** For a cluster that has neither JobSet's CRD nor its operator. */
export function withoutJobSetScenarios(world) {
  test.concurrent("waits for JobSet's CRD, and goes on once it appears", async () => {
    const team = await Team.create(world);
    const train = await startTrainJob(team);
    await train.waitsFor('CRDNotInstalled', 'jobsets.jobset.x-k8s.io');
    await world.client.create(CustomResourceDefinition, crds(['jobset'])[0]);
    await eventually(train.jobSet);
  });

  virtualTest('says that no controller acts on its JobSet', async () => {
    await world.client.create(CustomResourceDefinition, crds(['jobset'])[0]);
    const train = await startTrainJob(await Team.create(world));
    await eventually(train.jobSet);
    await consistently(train.jobSet, 30_000);
    await train.waitsFor('JobSetNotStarted');
  });
}
