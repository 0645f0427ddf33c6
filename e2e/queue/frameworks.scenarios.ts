// What is particular to one kind of job.
import { expect } from '@jest/globals';
import { RayCluster, RayJob } from '@headway-k8s/api';
import { defineKind, Job, Pod, PriorityClass } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, scriptPods } from '../harness/index.js';
import { FRAMEWORKS, jobs, pyTorchJobs, rayJobs, ROOM } from '../harness/frameworks.js';
import { podTemplate, QUEUE_LABEL, RELEASED } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

const appsKind = (kind) =>
  defineKind({
    group: 'apps',
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
  });

export function frameworkScenarios(world) {
  const all = async (kind, { namespace }) => (await world.client.list(kind, { namespace })).items;

  test.concurrent('a RayJob is charged for its head, its workers and its submitter, which all run on its flavor', async () => {
    const team = await Team.create(world, { spot: 9 });
    const manifest = rayJobs.make('whole');
    manifest.spec.rayClusterSpec.workerGroupSpecs = [
      {
        groupName: 'gpu',
        replicas: 0,
        minReplicas: 1,
        maxReplicas: 4,
        numOfHosts: 2,
        rayStartParams: {},
        template: podTemplate(),
      },
    ];
    const { status } = await team.workloadOf(await team.submit(manifest), {
      PodsReady: 'True/Started',
    });
    expect(status.admission.podSetAssignments).toMatchObject([
      { name: 'head', resourceUsage: { cpu: '1' } },
      { name: 'gpu', resourceUsage: { cpu: '2' } },
      { name: 'submitter', resourceUsage: { cpu: '500m' } },
    ]);
    await eventually(async () =>
      expect((await all(Pod, team)).map(({ spec }) => spec.nodeName)).toEqual(
        Array(4).fill('spot'),
      ),
    );
    expect(await team.workloads()).toHaveLength(1);
  });

  virtualTest.concurrent(
    'a RayJob that its operator finds invalid takes no quota, and is queued again once mended',
    async () => {
      const team = await Team.create(world, { reserved: 0 });
      const invalid = await team.submit(rayJobs.make('invalid'));
      await team.workloadOf(invalid);
      await team.edit(invalid, { spec: { runtimeEnvYAML: '[not, a, map]' } });
      const { status } = await team.workloadOf(invalid, { Finished: 'True/Failed' });
      expect(status.conditions.find(({ type }) => type === 'Finished').message).toContain(
        'runtimeEnvYAML',
      );
      await team.setQuota({ reserved: ROOM });
      const next = await team.submit(jobs.make('next', { cpu: String(ROOM) }));
      await team.runs(next);

      await team.edit(invalid, { spec: { runtimeEnvYAML: null } });
      await jobs.end(team, next, 0);
      await team.runs(invalid);
    },
  );

  test.concurrent('a RayJob on an existing cluster is never suspended: its label is refused, and it gets no default', async () => {
    const team = await Team.create(world, { reserved: 0 });
    await team.addLocalQueue('default');
    const spec = { entrypoint: 'true', clusterSelector: { 'ray.io/cluster': 'shared' } };
    await expect(team.submit({ ...rayJobs.make('labelled'), spec })).rejects.toThrow(
      'spec.clusterSelector',
    );
    const free = await team.submit({ ...rayJobs.make('free', { queue: null }), spec });
    expect(free.metadata.labels).toBeUndefined();
    expect(free.spec.suspend).toBeFalsy();
  });

  virtualTest.concurrent(
    'the Job that clears Redis runs though its RayJob has lost its admission',
    async () => {
      const team = await Team.create(world, { reserved: ROOM });
      const manifest = rayJobs.make('tolerant');
      manifest.spec.rayClusterSpec.gcsFaultToleranceOptions = { redisAddress: 'redis:6379' };
      const created = await team.submit(manifest);
      await team.workloadOf(created, { PodsReady: 'True/Started' });
      await team.setActive(created, false);

      const labels = { 'ray.io/node-type': 'redis-cleanup' };
      const cleanups = async (kind) =>
        (await all(kind, team)).filter(
          ({ metadata }) => metadata.labels['ray.io/node-type'] === 'redis-cleanup',
        );
      await eventually(async () =>
        expect(await cleanups(Pod)).toMatchObject([{ status: { phase: 'Running' } }]),
      );
      await consistently(
        async () => expect(await cleanups(Job)).toMatchObject([{ spec: { suspend: false } }]),
        1000,
      );
      await scriptPods(world.client, { namespace: team.namespace, labels }, { runFor: '0s' });
      await team.workloadOf(created, RELEASED);
      expect(await all(RayCluster, team)).toEqual([]);
    },
  );

  virtualTest.concurrent(
    'a Kubeflow job takes the priority of its schedulingPolicy, and waits for that class',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const runPolicy = { schedulingPolicy: { priorityClass: team.namespace } };
      const created = await team.submit(pyTorchJobs.make('urgent', { job: { runPolicy } }));
      expect(await team.waits(created, 'PriorityClassNotFound')).toContain(team.namespace);
      await world.client.create(PriorityClass, { metadata: { name: team.namespace }, value: 77 });
      expect((await team.workloadOf(created, { Admitted: 'True/Admitted' })).spec.priority).toBe(
        77,
      );
    },
  );

  const annotated = (key, value) => ({ annotations: { [`kueue.x-k8s.io/${key}`]: value } });
  test.concurrent.each([
    [
      'spec.shutdownAfterJobFinishes',
      rayJobs.make('j', { job: { shutdownAfterJobFinishes: false } }),
    ],
    [
      'spec.runPolicy.managedBy',
      pyTorchJobs.make('j', { job: { runPolicy: { managedBy: 'kueue.x-k8s.io/multikueue' } } }),
    ],
    ['job-min-parallelism', pyTorchJobs.make('j', annotated('job-min-parallelism', '1'))],
    [
      'elastic-job',
      FRAMEWORKS.find(({ kind }) => kind === 'JobSet').make('j', annotated('elastic-job', 'true')),
    ],
  ])('a queued job is refused for its %s', async (field, manifest) => {
    await expect((await Team.create(world, undefined)).submit(manifest)).rejects.toThrow(field);
  });

  test.concurrent("while they are not listed, a queue's label is refused on a Pod, a Deployment and a StatefulSet, but not on a queued job's Pods", async () => {
    const team = await Team.create(world, { reserved: 1 });
    const labels = { [QUEUE_LABEL]: 'main' };
    const pod = podTemplate({ spec: { restartPolicy: 'Always' } });
    const serving = {
      replicas: 0,
      selector: { matchLabels: { app: 'web' } },
      template: { ...pod, metadata: { labels: { app: 'web' } } },
    };
    for (const [kind, spec] of [
      [Pod, pod.spec],
      [appsKind('Deployment'), serving],
      [appsKind('StatefulSet'), serving],
    ]) {
      const metadata = { name: 'web', namespace: team.namespace };
      const refusal = `${QUEUE_LABEL}]: a ${kind.kind} is not queued`;
      await expect(
        world.client.create(kind, { metadata: { ...metadata, labels }, spec }),
      ).rejects.toThrow(refusal);
      await world.client.create(kind, { metadata, spec });
      await expect(world.client.patch(kind, metadata, { metadata: { labels } })).rejects.toThrow(
        refusal,
      );
    }

    const manifest = jobs.make('labelled-twice');
    Object.assign(manifest.spec.template.metadata.labels, labels);
    await team.runs(await team.submit(manifest));
  });

  test("while the Ray operator is down, an evicted RayJob's cluster that is resumed by hand is suspended again", async () => {
    const team = await Team.create(world, { reserved: ROOM });
    const created = await team.submit(rayJobs.make('parent'));
    await team.workloadOf(created, { PodsReady: 'True/Started' });
    const [cluster] = await all(RayCluster, team);
    const isSuspended = async () => expect((await team.read(cluster)).spec.suspend).toBe(true);

    await world.operator('ray').kill();
    try {
      await team.setActive(created, false);
      await eventually(isSuspended);
      expect((await team.edit(cluster, { spec: { suspend: false } })).spec.suspend).toBe(false);
      await eventually(isSuspended);
      await team.waits(created, 'PodsNotStopped', RayJob);
      await team.workloadOf(created, { QuotaReserved: 'True/QuotaReserved' });
    } finally {
      await world.operator('ray').start();
    }
    await team.workloadOf(created, RELEASED);
    expect(await team.workloads()).toHaveLength(1);
  });
}
