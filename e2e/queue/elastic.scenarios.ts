import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { RayCluster, Workload } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { heldAdmission } from '@headway-k8s/jobs';
import { matrixTest, virtualTest } from '../harness/both-clocks.js';
import { rayClusters } from '../harness/frameworks.js';
import { eventually } from '../harness/index.js';
import { job, PENDING, SLOW_TO_STOP } from '../harness/manifests.js';
import { Team } from '../harness/team.js';
import { key, PREEMPTS, pyTorchJob, rayJob, submitUrgent, withSpec } from './tenant.fixture.js';

const elasticJob = (options = {}) =>
  withSpec(job('grows', { annotations: { [key('elastic-job')]: 'true' }, ...options }), {
    completions: 20,
  });
const resize = (team, created, parallelism) => team.edit(created, { spec: { parallelism } });

const autoscaling = () => {
  const manifest = rayJob('grows');
  const autoscalerOptions = { resources: { requests: { cpu: '0' } } };
  Object.assign(manifest.spec.rayClusterSpec, { enableInTreeAutoscaling: true, autoscalerOptions });
  return manifest;
};

/** As Ray's autoscaler does, which edits the cluster and not its owner. */
async function scaleCluster(team, _, replicas) {
  const [{ metadata, spec }] = await team.list(RayCluster);
  const [group] = spec.workerGroupSpecs;
  const workers = await team.livePods({ 'ray.io/node-type': 'worker' });
  const workersToDelete = workers
    .sort((a, b) => Number(!!a.spec.schedulingGates) - Number(!!b.spec.schedulingGates))
    .slice(replicas)
    .map((one) => one.metadata.name);
  const workerGroupSpecs = [{ ...group, replicas, scaleStrategy: { workersToDelete } }];
  await team.client.patch(RayCluster, metadata, { spec: { workerGroupSpecs } });
}

function elasticPyTorchJob() {
  const metrics = [
    {
      type: 'Resource',
      resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } },
    },
  ];
  return withSpec(pyTorchJob('grows', 1), {
    elasticPolicy: { minReplicas: 1, maxReplicas: 9, metrics },
  });
}

/** `fixed` is the CPU of the Pods that do not scale. */
const KINDS = [
  { kind: 'Job', make: elasticJob, scale: resize, fixed: 0 },
  {
    kind: 'RayCluster',
    make: () => ({ ...rayClusters.make('grows'), spec: autoscaling().spec.rayClusterSpec }),
    scale: scaleCluster,
    fixed: 1,
  },
  { kind: 'RayJob', make: autoscaling, scale: scaleCluster, fixed: 1.5 },
  {
    kind: 'PyTorchJob',
    make: elasticPyTorchJob,
    scale: (team, created, replicas) =>
      team.edit(created, { spec: { pytorchReplicaSpecs: { Worker: { replicas } } } }),
    fixed: 1,
  },
];

const started = async (team) => (await team.livePods()).filter(({ spec }) => !spec.schedulingGates);
const hasStarted = (team, count) =>
  eventually(async () => expect(await started(team)).toHaveLength(count), 90_000);
const holding = async (team) => (await team.workloads()).filter(heldAdmission);

export function elasticScenarios(world) {
  matrixTest.concurrent.each(KINDS)(
    'a $kind grows up to its quota, says that it waits, restarts nothing, and gives quota back as it shrinks',
    async ({ make, scale, fixed }) => {
      const team = await Team.create(world, { reserved: `${1000 * (fixed + 3)}m` });
      const others = Math.ceil(fixed);
      const created = await team.submit(make());
      await hasStarted(team, others + 1);
      const first = (await started(team)).map(({ metadata }) => metadata.uid);

      await scale(team, created, 5);
      await eventually(async () =>
        expect(await team.waits(created, 'WaitingToGrow')).toContain('quota for 3 of the 5 Pods'),
      );
      await hasStarted(team, others + 3);
      expect((await started(team)).map(({ metadata }) => metadata.uid)).toEqual(
        expect.arrayContaining(first),
      );

      await scale(team, created, 1);
      await team.runs(await team.submit(job('next', { cpu: '2' })));
      await hasStarted(team, others + 2);
    },
  );

  virtualTest.concurrent(
    'quick resizes leave one slice with quota, and every Pod starts once the first slice is gone',
    async () => {
      const team = await Team.create(world, { reserved: 9 });
      const created = await team.submit(elasticJob());
      await team.runs(created);
      const { metadata } = await team.workloadOf(created);
      for (const size of [3, 2, 5, 4, 6]) {
        await resize(team, created, size);
        await sleep(15);
      }
      await team.runs(created, 'reserved', 6);
      await resize(team, created, 7);
      await team.runs(created, 'reserved', 7);
      await eventually(async () => {
        expect(await world.client.get(Workload, metadata)).toBeUndefined();
        expect((await holding(team)).map(({ spec }) => spec.podSets[0].count)).toEqual([7]);
      });
    },
  );

  virtualTest.concurrent(
    'Pods that have ended make room for new ones, even once it is shrunk below their number',
    async () => {
      const team = await Team.create(world, { reserved: 3 });
      const created = await team.submit(elasticJob({ pods: 3, script: { runFor: '10s' } }));
      await eventually(async () => expect((await team.read(created)).status.succeeded).toBe(3));
      await resize(team, created, 2);
      await eventually(
        async () => expect((await team.read(created)).status.succeeded).toBe(20),
        300_000,
      );
      await eventually(async () => expect(await holding(team)).toEqual([]));
    },
  );

  virtualTest.concurrent(
    'its quota stays held while its Pods stop, though a larger slice is pending, and none starts meanwhile',
    async () => {
      const team = await Team.create(world, { reserved: 2 }, PREEMPTS);
      const created = await team.submit(elasticJob({ pods: 2, ...SLOW_TO_STOP }));
      const running = await team.runs(created, 'reserved', 2);
      await resize(team, created, 4);
      await team.waits(created, 'WaitingToGrow');
      const pods = await team.record(Pod);
      const urgent = await submitUrgent(team, '2');
      await team.waits(created, 'PodsNotStopped');
      await sleep(120_000);
      await team.workloadOf(urgent, PENDING);
      const ungated = (await pods.stop()).filter(({ object }) => !object.spec.schedulingGates);
      expect(new Set(ungated.map(({ object }) => object.metadata.uid))).toEqual(
        new Set(running.map(({ metadata }) => metadata.uid)),
      );
      await team.script(created, { stopAfter: '0s' });
      await team.runs(urgent);
    },
  );
}
