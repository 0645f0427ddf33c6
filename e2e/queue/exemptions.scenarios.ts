// What would seem to be queued and is not, or would run unqueued where all must be, is refused,
// charged or shown.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { Workload, WorkloadPriorityClass } from '@headway-k8s/api';
import { ConfigMap, controllerReference, defineKind, Job, Pod } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { rayClusters, rayJobs } from '../harness/frameworks.js';
import { eventually } from '../harness/index.js';
import { job, jobSet, PENDING, podTemplate, QUEUE_LABEL } from '../harness/manifests.js';
import { Team } from '../harness/team.js';
import {
  cpusInUse,
  key,
  pyTorchJob,
  teamWithDefault,
  uses,
  whileQueueIsDown,
  withSpec,
} from './tenant.fixture.js';

const Deployment = defineKind({
  group: 'apps',
  version: 'v1',
  kind: 'Deployment',
  plural: 'deployments',
  namespaced: true,
});

const nobody = (apiVersion, kind) => ({
  apiVersion,
  kind,
  name: 'nobody',
  uid: '00000000-0000-4000-8000-000000000000',
  controller: true,
});

export function exemptionScenarios(world) {
  test.concurrent("a queue's key in the wrong place is refused", async () => {
    const team = await Team.create(world, { reserved: 1 });
    for (const [options, field] of [
      [{ queue: null, annotations: { [QUEUE_LABEL]: 'main' } }, `annotations[${QUEUE_LABEL}]`],
      [
        { annotations: { [key('priority-class')]: 'high' } },
        `annotations[${key('priority-class')}]`,
      ],
      [
        { annotations: { [key('max-exec-time-seconds')]: '5' } },
        `annotations[${key('max-exec-time-seconds')}]`,
      ],
      [{ labels: { [key('job-min-parallelism')]: '1' } }, `labels[${key('job-min-parallelism')}]`],
    ])
      await expect(team.submit(job('misplaced', options))).rejects.toThrow(
        `${field}: does nothing as`,
      );

    const labels = { [QUEUE_LABEL]: 'main', [key('podset')]: 'main' };
    const { spec } = podTemplate({ spec: { restartPolicy: 'Always' } });
    await expect(team.submit({ metadata: { name: 'pod', labels }, spec }, Pod)).rejects.toThrow(
      'integrations.frameworks does not list pod',
    );
    const serving = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } };
    await expect(
      team.submit({ metadata: { name: 'web' }, spec: serving }, Deployment),
    ).rejects.toThrow(`spec.template.metadata.labels[${QUEUE_LABEL}]`);
  });

  test.concurrent("a Workload's priority can be lowered by hand, but not raised past its class", async () => {
    const team = await Team.create(world, { reserved: 0 });
    const name = team.namespace;
    await world.client.create(WorkloadPriorityClass, { metadata: { name }, value: 10 });
    const edit = async (created, spec) =>
      world.client.patch(Workload, (await team.workloadOf(created)).metadata, { spec });
    const classed = await team.submit(
      job('classed', { labels: { [key('priority-class')]: name } }),
    );
    await edit(classed, { priority: 3 });
    await edit(classed, { priority: 10 });
    await expect(edit(classed, { priority: 11 })).rejects.toThrow(
      `must not exceed 10, the value of WorkloadPriorityClass ${name}`,
    );
    await expect(edit(classed, { priority: 11, priorityClassRef: null })).rejects.toThrow(
      'must not exceed 0',
    );
    await expect(edit(await team.submit(job('plain')), { priority: 1 })).rejects.toThrow(
      'as it has no class',
    );
  });

  test.concurrent('a Job whose owner is gone is created suspended, and is queued once the reference is taken off', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const keeper = await team.submit({ metadata: { name: 'keeper' } }, ConfigMap);
    const ownerReferences = [
      nobody('jobset.x-k8s.io/v1alpha2', 'JobSet'),
      { ...controllerReference(keeper), controller: false },
    ];
    const stale = await team.submit(job('stale', { cpu: '8', metadata: { ownerReferences } }));
    expect(stale.spec.suspend).toBe(true);
    await team.waits(stale, 'ExceedsMaxQuota');
    expect(await team.pods()).toEqual([]);
  });

  virtualTest.concurrent.each([
    ['batch/v9', 'Job', 'default', 'ExceedsMaxQuota'],
    ['batch/v9', 'Job', null, 'ExceedsMaxQuota'],
    ['jobset.x-k8s.io/v9', 'JobSet', 'default', 'OwnerNotFound'],
    ['jobset.x-k8s.io/v9', 'JobSet', null, 'OwnerNotFound'],
    ['ray.io/v9', 'RayJob', null, 'OwnerNotFound'],
  ])(
    'a Job of a %s %s that nobody can look up, with the queue %s, waits as %s',
    async (apiVersion, kind, queue, reason) => {
      const team = await teamWithDefault(world, { reserved: 2 });
      const metadata = { ownerReferences: [nobody(apiVersion, kind)] };
      await team.waits(await team.submit(job('big', { pods: 20, queue, metadata })), reason);
      await uses(team, 0);
    },
  );

  virtualTest.concurrent(
    "a Job that poses as Ray's cleanup does not run if it is large",
    async () => {
      const team = await teamWithDefault(world, { reserved: 0 });
      const cluster = await team.submit(rayClusters.make('waiting'));
      const metadata = { ownerReferences: [controllerReference(cluster)] };
      const labels = { 'ray.io/node-type': 'redis-cleanup' };
      const poser = await team.submit(job('poser', { cpu: '8', queue: null, labels, metadata }));
      await team.waits(poser, 'ExceedsParent');
      await uses(team, 0);
    },
  );

  virtualTest.concurrent(
    'the submitter of a RayJob on an existing cluster is queued by itself',
    async () => {
      const team = await teamWithDefault(world, { reserved: 2 });
      await team.workloadOf(await team.submit(rayClusters.make('shared')), {
        PodsReady: 'True/Started',
      });
      const spec = {
        entrypoint: 'true',
        clusterSelector: { 'ray.io/cluster': 'shared' },
        submitterPodTemplate: podTemplate({ cpu: '50' }),
      };
      await team.submit({ ...rayJobs.make('guest', { queue: null }), spec });
      const submitter = await eventually(() =>
        world.read(Job, { namespace: team.namespace, name: 'guest' }),
      );
      expect(await team.waits(submitter, 'ExceedsMaxQuota')).toContain('50 cpu');
      expect(await cpusInUse(team)).toBe(1);
    },
  );

  virtualTest.each([
    ['Job', () => job('late', { pods: 3, queue: null })],
    ['JobSet', () => jobSet('late', { replicas: 3, queue: null })],
    ['PyTorchJob', () => pyTorchJob('late', 2, { queue: null })],
  ])(
    'a %s that is made while the operator is down joins the default queue, and an older one runs on',
    async (_, make) => {
      const team = await Team.create(world, { reserved: 2 });
      const older = await team.submit(job('older', { queue: null }));
      await team.addLocalQueue('default');
      await sleep(1100);
      const late = await whileQueueIsDown(world, async () => {
        const created = await team.submit(make());
        await uses(team, 4);
        return created;
      });
      await team.waits(late, 'ExceedsMaxQuota');
      await uses(team, 1);
      expect((await team.read(older)).metadata.labels?.[QUEUE_LABEL]).toBeUndefined();
    },
  );

  virtualTest(
    'a RayJob that is made then, and can be neither queued nor suspended, loses its cluster and says why',
    async () => {
      const team = await teamWithDefault(world, { reserved: 0 });
      const manifest = withSpec(rayJobs.make('late', { queue: null }), {
        shutdownAfterJobFinishes: false,
      });
      const late = await whileQueueIsDown(world, async () => {
        const created = await team.submit(manifest);
        await uses(team, 1.5);
        return created;
      });
      await eventually(async () => {
        const messages = (await world.eventsOf(late)).map(({ message }) => message);
        expect(messages).toContainEqual(expect.stringContaining('shutdownAfterJobFinishes'));
      });
      await uses(team, 0);
    },
  );

  virtualTest(
    'while the operator is down, applying a manifest again is refused, and restarts nothing',
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const manifest = pyTorchJob('applied', 1);
      const created = await team.submit(manifest);
      await team.runs(created, 'reserved', 2);
      const dropped = {
        spec: { pytorchReplicaSpecs: { Worker: { template: { spec: { nodeSelector: null } } } } },
      };
      await whileQueueIsDown(world, () =>
        expect(team.edit(created, dropped)).rejects.toThrow('mpytorchjob-reapplied.kb.io'),
      );
    },
  );

  virtualTest.concurrent(
    'a job whose managedBy never acts says so, and gives its quota to the next',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const idle = await team.submit(withSpec(jobSet('idle'), { managedBy: 'example.com/nobody' }));
      expect(await team.waits(idle, 'NoPods')).toContain('example.com/nobody');
      const next = await team.submit(job('next'));
      await team.workloadOf(next, PENDING);
      await sleep(120_000);
      await team.runs(next);
      expect(await team.waits(idle, 'RequeueBackoff')).toContain(
        'example.com/nobody, which its managedBy names, has not acted',
      );
    },
  );

  virtualTest.concurrent('so does a job that its own operator finds invalid', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const invalid = await team.submit(rayClusters.make('1st'));
    await team.workloadOf(invalid, { Admitted: 'True/Admitted' });
    const next = await team.submit(job('next'));
    await sleep(120_000);
    await team.runs(next);
    await team.workloadOf(invalid, { Evicted: 'True/FailedToStart' });
  });
}
