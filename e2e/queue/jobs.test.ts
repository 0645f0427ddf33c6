import { describe, expect } from '@jest/globals';
import { JobSet, Workload } from '@headway-k8s/api';
import { Event, Job, Pod } from '@headway-k8s/core';
import { localTest, onBothClocks, test } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { AVOIDING, badNodeScenarios } from './bad-nodes.scenarios.js';
import { extendedJobSetCrd, queueCrds } from './crds.fixture.js';
import { admissionCheckScenarios } from './jobs-checks.scenarios.js';
import { forbid } from './jobs-policy.fixture.js';
import { jobRequestScenarios } from './jobs-requests.scenarios.js';
import {
  job,
  jobSet,
  KINDS,
  PENDING,
  QUEUE_LABEL,
  RELEASED,
  replicatedJob,
  SLOW_TO_STOP,
} from '../harness/manifests.js';
import { laterWebhookScenarios } from './later-webhook.scenarios.js';
import { conditionsOf, NODES, SPOT_TOLERATION, Team } from '../harness/team.js';

const WORLD = {
  operators: ['queue', 'jobset'],
  args: { queue: AVOIDING },
  crds: [...queueCrds(), extendedJobSetCrd()],
  nodes: NODES,
};

onBothClocks(WORLD, (world) => {
  /**
   * The garbage collector orphans only what it has seen, and later deletes the rest. It sees Workloads
   * in order, so it has seen this one once it collects a younger one.
   */
  async function untilCollectorHasSeen({ metadata: { namespace }, spec: { podSets } }) {
    const gone = { apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: 'gone' };
    const { metadata } = await world.client.create(Workload, {
      metadata: { name: 'garbage', namespace, ownerReferences: [gone] },
      spec: { podSets },
    });
    await eventually(async () =>
      expect(await world.client.get(Workload, metadata)).toBeUndefined(),
    );
  }

  describe.each([
    { kind: 'Job', make: job },
    { kind: 'JobSet', make: jobSet },
  ])('a $kind', ({ kind, make }) => {
    test.concurrent.each(['Foreground', 'Orphan'])(
      'that is deleted keeps its quota until its Pods have stopped: %s',
      async (how) => {
        const team = await Team.create(world, { reserved: 1 });
        const leaving = await team.submit(make('leaving', SLOW_TO_STOP));
        const [pod] = await team.runs(leaving);
        const workload = await team.workloadOf(leaving);
        const next = await team.submit(job('next'));

        await untilCollectorHasSeen(workload);
        await world.client.delete(KINDS[kind], leaving.metadata, { propagation: how });
        expect(await team.waits(workload, 'PodsNotStopped', Workload)).toContain(pod.metadata.name);
        await team.workloadOf(next, PENDING);

        await team.script(leaving, { stopAfter: '0s', runFor: '0s' });
        await team.runs(next);
        await eventually(async () => {
          const left = await world.client.get(Workload, workload.metadata);
          expect(left?.metadata.finalizers).toBeUndefined();
          expect(left ? conditionsOf(left).Finished : 'gone').toBe(
            how === 'Orphan' ? 'True/OwnerNotFound' : 'gone',
          );
        });
      },
    );

    test.concurrent('can move to another queue while it waits, and keeps its Workload', async () => {
      const team = await Team.create(world, { reserved: 1 });
      const created = await team.submit(make('misspelt', { queue: 'mian' }));
      const { metadata } = await team.workloadOf(created, {
        QuotaReserved: 'False/Inadmissible',
      });
      await team.edit(created, { metadata: { labels: { [QUEUE_LABEL]: 'main' } } });
      await team.runs(created);
      expect((await team.workloadOf(created)).metadata.uid).toBe(metadata.uid);
    });
  });

  test.concurrent('a running Job that grows is stopped and queued at its new size', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const manifest = job('growing');
    const created = await team.submit({ ...manifest, spec: { ...manifest.spec, completions: 9 } });
    await team.runs(created);
    await team.edit(created, { spec: { parallelism: 3 } });
    await team.waits(created, 'ExceedsMaxQuota');
    expect(await team.podsOf(created)).toEqual([]);
    await team.edit(created, { spec: { parallelism: 2 } });
    await team.runs(created, 'reserved', 2);
  });

  test.concurrent('a refused admission shows on its job, and holds up no other', async () => {
    const team = await Team.create(world, { reserved: 0 });
    const banned = await team.submit(job('a-banned'));
    const { metadata } = await team.workloadOf(banned);
    const other = await team.submit(job('b-other'));
    await team.workloadOf(other);
    const admission = { clusterQueue: 'any', podSetAssignments: [{ name: 'main' }] };
    const probe = () =>
      world.client.patch(
        Workload,
        metadata,
        { status: { admission } },
        { subresource: 'status', dryRun: true },
      );
    const rule = `object.metadata.name != '${metadata.name}' || !object.?status.?admission.hasValue()`;
    const lift = await forbid(team, Workload, rule, 'this project has no budget', probe);

    await team.setQuota({ reserved: 1 });
    await team.runs(other);
    await team.setQuota({ reserved: 2 });
    expect(await team.waits(banned, 'WorkloadWriteRefused')).toContain(
      'this project has no budget',
    );
    await lift();
    await team.runs(banned);
  });

  test.concurrent('fields that no operator knows survive creation, admission, eviction and re-admission', async () => {
    const team = await Team.create(world, { spot: 9, reserved: 0 });
    const novel = {
      tolerations: [{ key: 'own', operator: 'Exists', novelWeight: 3 }],
      novelIsolation: { level: [1, { deep: true }] },
    };
    const manifest = jobSet('future');
    manifest.spec = {
      network: { mesh: { zone: 'east' } },
      replicatedJobs: [
        {
          ...replicatedJob('workers', { replicas: 2, pods: 4, spec: novel }),
          hints: [{ near: { rack: 7 } }],
        },
        replicatedJob('driver'),
      ],
    };
    manifest.spec.replicatedJobs[0].template.spec.template.spec.containers[0].novelProbe = {
      every: '1s',
    };
    const created = await team.submit(manifest);
    expect(created.spec).toMatchObject({ ...manifest.spec, suspend: true });
    const dropped = team.edit(created, { spec: { network: { mesh: null } } });
    await expect(dropped).rejects.toThrow('spec.network');

    await team.runs(created, 'spot', 9);
    const started = structuredClone(manifest.spec);
    started.replicatedJobs[0].template.spec.template.spec.tolerations.push(SPOT_TOLERATION);
    expect((await team.read(created)).spec).toMatchObject(started);
    const { spec } = await team.workloadOf(created, { PodsReady: 'True/Started' });
    expect(spec.podSets).toMatchObject([
      { name: 'workers', count: 8 },
      { name: 'driver', count: 1 },
    ]);

    await team.setActive(created, false);
    await team.workloadOf(created, RELEASED);
    expect((await team.read(created)).spec).toEqual(created.spec);

    await team.setQuota({ spot: 0, reserved: 9 });
    await team.setActive(created, true);
    await team.runs(created, 'reserved', 9);
    expect((await team.read(created)).spec).toMatchObject(manifest.spec);
    expect(await team.workloads()).toHaveLength(1);
  });

  test.concurrent("a queue label on a JobSet's Jobs alone is refused, where the JobSet shows it", async () => {
    const team = await Team.create(world, { reserved: 1 });
    const manifest = jobSet('inside-out', { queue: null });
    manifest.spec.replicatedJobs[0].template.metadata = { labels: { [QUEUE_LABEL]: 'main' } };
    const { metadata } = await team.submit(manifest);
    await eventually(async () => {
      expect((await world.waitOf(JobSet, metadata, 'jobset')).message).toContain(
        'put the label on JobSet inside-out',
      );
    });
  });

  admissionCheckScenarios(world);
  jobRequestScenarios(world);

  test('an uneventful Job costs seven writes, its one Event included', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const workloads = await team.record(Workload);
    const jobs = await team.record(Job);
    const created = await team.submit(job('plain'));
    await team.workloadOf(created, { PodsReady: 'True/Started' });
    await team.script(created, { runFor: '0s' });
    await eventually(async () =>
      expect(workloads.changes.at(-1).object.metadata.finalizers).toBeUndefined(),
    );

    // A busy machine may keep it waiting long enough to be told so.
    const steps = (await workloads.stop())
      .map(({ object }) => conditionsOf(object))
      .filter(({ QuotaReserved }) => QuotaReserved !== PENDING.QuotaReserved);
    expect(steps.map((step) => Object.keys(step).length)).toEqual([0, 2, 3, 4, 4]);
    expect((await jobs.stop()).at(-1).object.metadata.generation).toBe(2);
    const events = (await world.client.list(Event, { namespace: team.namespace })).items;
    const ours = events.filter(
      ({ type, source }) => type === 'Normal' && source.component?.includes('queue'),
    );
    expect(ours.map(({ reason }) => reason)).toEqual(['Started']);
  });

  describe('while the JobSet operator is down', () => {
    test("a waiting JobSet's Job that is resumed by hand is suspended again", async () => {
      const team = await Team.create(world, { reserved: 0, spot: 0 });
      const manifest = jobSet('parent');
      manifest.spec.replicatedJobs[0].template.metadata = { labels: { [QUEUE_LABEL]: 'main' } };
      const parent = await team.submit(manifest);
      const child = await eventually(() =>
        world.read(Job, { namespace: team.namespace, name: 'parent-main-0' }),
      );

      await world.operator('jobset').kill();
      try {
        expect((await team.edit(child, { spec: { suspend: false } })).spec.suspend).toBe(false);
        await eventually(async () => expect((await team.read(child)).spec.suspend).toBe(true));
        await eventually(async () => expect(await team.podsOf(parent)).toEqual([]));
        await consistently(async () => expect(await team.workloads()).toHaveLength(1), 500);
      } finally {
        await world.operator('jobset').start();
      }
      await team.setQuota({ reserved: 0, spot: 1 });
      await team.runs(parent, 'spot');
    });
  });

  localTest(
    'queued JobSets outlast kill -9 of both operators and a restart of the API server',
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const sets = [];
      for (const name of ['a', 'b', 'c']) {
        sets.push(await team.submit(jobSet(name, { replicas: 2 })));
      }
      const killBoth = () =>
        Promise.all(['queue', 'jobset'].map((name) => world.operator(name).restart()));
      const outages = [killBoth, () => world.cluster.restartApiServer(), killBoth];
      const podsIn = async () =>
        (await world.client.list(Pod, { namespace: team.namespace })).items;
      const uidsOf = (objects) => objects.map(({ metadata }) => metadata.uid).sort();
      await Promise.all(sets.map((one) => team.workloadOf(one)));
      const workloads = uidsOf(await team.workloads());
      const ran = [];

      for (const outage of outages) {
        // Whichever is admitted runs alone, and ends as the outage begins.
        const pods = await eventually(async () => {
          const live = (await podsIn()).filter(({ metadata }) => !ran.includes(metadata.uid));
          expect(live.map(({ status }) => status.phase)).toEqual(['Running', 'Running']);
          return live;
        });
        ran.push(...uidsOf(pods));
        const name = pods[0].metadata.labels['jobset.sigs.k8s.io/jobset-name'];
        const running = sets.find(({ metadata }) => metadata.name === name);
        expect(await team.podsOf(running)).toHaveLength(2);
        await team.script(running, { runFor: '0s' });
        await outage();
        await team.workloadOf(running, { Finished: 'True/Succeeded' });
      }

      for (const one of sets) expect(conditionsOf(await team.read(one)).Completed).toMatch(/^True/);
      expect(uidsOf(await podsIn())).toEqual(ran.sort());
      expect(uidsOf(await team.workloads())).toEqual(workloads);
      expect((await world.client.list(Job, { namespace: team.namespace })).items).toHaveLength(6);
    },
  );

  if (!world.isVirtual) describe('beside other webhooks', () => laterWebhookScenarios(world));
  describe('bad Nodes', () => badNodeScenarios(world));
});
