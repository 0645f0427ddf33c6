import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { Workload, WorkloadPriorityClass } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { explain, listJobs } from '@headway-k8s/inspect';
import { onlyVirtualTest, test, virtualTest } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { job, PENDING, pod, QUEUE_LABEL, SLOW_TO_STOP } from '../harness/manifests.js';
import { conditionsOf, SPOT_TOLERATION, Team } from '../harness/team.js';
import { key, PREEMPTS, submitUrgent, teamWithDefault, uses } from './tenant.fixture.js';
import { whileQueueIsDown } from './tenant.fixture.js';

const member = (name, total, options = {}) => pod(name, { group: 'gang', total, ...options });
const gangOf = ({ namespace }) => ({ metadata: { namespace, name: 'gang' } });
const ADMITTED = { Admitted: 'True/Admitted' };

async function startGang(team, names, options = {}) {
  const pods = [];
  for (const name of names) pods.push(await team.submit(member(name, names.length, options)));
  for (const one of pods) await team.runs(one);
  return pods;
}

const isGated = async (team, one) =>
  expect((await team.read(one)).spec.schedulingGates).toContainEqual({ name: key('admission') });

export function podScenarios(world) {
  const inspecting = ({ namespace }) => ({ ...world.cluster.inspect(), namespace });

  test.concurrent('a Pod waits behind its gate, runs on its flavor, and frees its quota as it ends', async () => {
    const team = await Team.create(world, { spot: 1 });
    const first = await team.submit(pod('first'));
    const [running] = await team.runs(first, 'spot');
    expect(running.spec.tolerations).toContainEqual(SPOT_TOLERATION);
    expect(running.metadata.finalizers).toBeUndefined();
    const second = await team.submit(pod('second'));
    await team.workloadOf(second, PENDING);
    await isGated(team, second);
    await expect(
      team.edit(first, { metadata: { labels: { [QUEUE_LABEL]: 'other' } } }),
    ).rejects.toThrow('only while the Pod is gated');

    await team.script(first, { runFor: '0s' });
    await team.workloadOf(first, { Finished: 'True/Succeeded' });
    await team.runs(second, 'spot');
  });

  test.concurrent('a group says what it lacks, starts whole, and frees the quota of each Pod that succeeds', async () => {
    const team = await Team.create(world, { reserved: 3 });
    const a = await team.submit(member('a', 2));
    expect(await team.waits(a, 'PodGroupIncomplete')).toContain('1 of its 2 Pods');
    expect(await team.workloads()).toEqual([]);
    const b = await team.submit(member('b', 2, { cpu: '2' }));
    await Promise.all([team.runs(a), team.runs(b)]);
    const { spec } = await team.shows(gangOf(team), { PodsReady: 'True/Started' });
    expect(spec.podSets.map(({ count }) => count)).toEqual([1, 1]);

    const next = await team.submit(pod('next', { cpu: '2' }));
    await team.script(b, { runFor: '0s' });
    await team.runs(next);
    await team.shows(gangOf(team), { PodsReady: 'True/Started' });
    await team.script(a, { runFor: '0s' });
    await team.shows(gangOf(team), { Finished: 'True/Succeeded' });
    for (const one of [a, b])
      await eventually(async () =>
        expect((await team.read(one)).metadata.finalizers).toBeUndefined(),
      );
  });

  virtualTest.concurrent(
    'a preempted Pod is told why, and keeps its quota until it has stopped',
    async () => {
      const team = await Team.create(world, { reserved: 1 }, PREEMPTS);
      const low = await team.submit(pod('low', SLOW_TO_STOP));
      await team.runs(low);
      const urgent = await submitUrgent(team, '1');
      await team.waits(urgent, 'WaitingForPreemptedWorkloads');
      await eventually(async () =>
        expect(conditionsOf(await team.read(low)).TerminationTarget).toBe(
          'True/WorkloadEvictedDueToPreempted',
        ),
      );
      expect(await team.podsOf(urgent)).toEqual([]);
      await team.script(low, { stopAfter: '0s' });
      await team.runs(urgent);
    },
  );

  onlyVirtualTest(
    'a lifting of a gate that is still on its way cannot land once the quota is freed',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const { store } = world.cluster.model;
      const queue = world.operator('queue');
      const versionOf = () =>
        store.get('Pod', { namespace: team.namespace, name: 'late' }).metadata.resourceVersion;
      const versions = [];
      store.listeners.add(({ before, after }) => {
        if (after.kind !== 'Workload' || !before?.status?.admission === !after.status?.admission)
          return;
        if (versions.push(versionOf()) === 1) void queue.kill();
      });
      const created = await team.submit(pod('late'));
      const { metadata, status } = await team.workloadOf(created, ADMITTED);
      await isGated(team, created);
      const [reserved] = status.conditions;
      const conditions = [
        ...status.conditions,
        { ...reserved, type: 'Evicted', reason: 'Preempted' },
      ];
      await world.client.patch(
        Workload,
        metadata,
        { status: { conditions } },
        { subresource: 'status' },
      );
      await queue.start();

      await eventually(() => expect(versions[1]).toBeDefined());
      expect(versions[1]).not.toBe(versions[0]);
    },
  );

  virtualTest.concurrent(
    'an evicted group frees its quota and its names, and is queued again only once it is whole',
    async () => {
      const team = await Team.create(world, { reserved: 2 }, PREEMPTS);
      await startGang(team, ['a', 'b']);
      const urgent = await submitUrgent(team, '2');
      await team.runs(urgent);
      await eventually(async () => expect(await team.pods()).toHaveLength(1), 60_000);

      const a = await team.submit(member('a', 2));
      await team.script(urgent, { runFor: '0s' });
      await team.workloadOf(urgent, { Finished: 'True/Succeeded' });
      await sleep(60_000);
      await isGated(team, a);
      await team.submit(member('b', 2));
      await uses(team, 2);
      await team.runs(a);
    },
  );

  virtualTest.concurrent('a failed Pod is replaced within the quota of its group', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const [a, b] = await startGang(team, ['a', 'b']);
    const other = await team.submit(pod('other'));
    await team.script(b, { runFor: '0s', exitCode: 1 });
    expect(await team.waits(a, 'WaitingForReplacementPods')).toContain('lacks 1');
    await team.runs(await team.submit(member('c', 2)));
    await team.shows(gangOf(team), { ...ADMITTED, WaitingForReplacementPods: 'False/PodsReady' });
    await isGated(team, other);
  });

  virtualTest.concurrent(
    'an admitted group cannot grow, by a Pod too many or a larger one',
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const [a, b] = await startGang(team, ['a', 'b']);
      const surplus = await team.submit(member('c', 3));
      await eventually(async () =>
        expect(await world.client.get(Pod, surplus.metadata)).toBeUndefined(),
      );

      await team.script(b, { runFor: '0s', exitCode: 1 });
      await team.waits(a, 'WaitingForReplacementPods');
      const annotations = { [key('role-hash')]: b.metadata.annotations[key('role-hash')] };
      const larger = await team.submit(member('d', 2, { cpu: '8', annotations }));
      expect(await team.waits(a, 'PodsExceedWorkload')).toContain('requests 8 cpu');
      await isGated(team, larger);
    },
  );

  virtualTest.concurrent(
    "a group that is named after another's Workload gets nothing from it",
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const owner = await team.submit(job('owner'));
      const { metadata } = await team.workloadOf(owner, ADMITTED);
      const guest = await team.submit(pod('guest', { group: metadata.name, total: 1 }));
      await team.waits(guest, 'WorkloadNameConflict');
      await isGated(team, guest);
      await team.runs(owner);
    },
  );

  virtualTest('Pods that are all terminating get no Workload after a restart', async () => {
    const team = await Team.create(world, { reserved: 0 });
    const pods = [await team.submit(member('a', 2)), await team.submit(member('b', 2))];
    await team.shows(gangOf(team), PENDING);
    const workloads = await team.record(Workload);
    await whileQueueIsDown(world, async () => {
      await world.client.patch(Workload, gangOf(team).metadata, { metadata: { finalizers: null } });
      await world.client.delete(Workload, gangOf(team).metadata);
      for (const one of pods) await team.remove(one);
    });
    await eventually(async () => expect(await team.pods()).toEqual([]));
    expect(new Set((await workloads.stop()).map(({ object }) => object.metadata.uid)).size).toBe(1);
  });

  virtualTest(
    'while the operator is down, only a Pod that asks for a queue is refused',
    async () => {
      const team = await teamWithDefault(world, { reserved: 0 });
      await whileQueueIsDown(world, async () => {
        await team.runs(await team.submit(pod('own', { queue: null })));
        await expect(team.submit(pod('queued'))).rejects.toThrow('mpod.kb.io');
      });
      await isGated(team, await team.submit(pod('later', { queue: null })));
    },
  );

  virtualTest.concurrent(
    "a queued Job's Pods are not queued again under a default queue",
    async () => {
      const team = await teamWithDefault(world, { reserved: 1 });
      await team.runs(await team.submit(job('once', { queue: null })));
      expect(await team.workloads()).toHaveLength(1);
    },
  );

  virtualTest('a job that names no class gets the one called default', async () => {
    const team = await Team.create(world, { reserved: 0 });
    await world.client.create(WorkloadPriorityClass, { metadata: { name: 'default' }, value: 7 });
    for (const manifest of [pod('pod'), job('job')])
      expect((await team.workloadOf(await team.submit(manifest))).spec.priority).toBe(7);
  });

  onlyVirtualTest('why and jobs tell of a Pod and of a group', async () => {
    const team = await Team.create(world, { reserved: 2 });
    await startGang(team, ['a', 'b']);
    await team.workloadOf(await team.submit(pod('lone')), PENDING);
    const { causes } = await explain(inspecting(team), { kind: 'pod', name: 'lone' });
    const cause = causes.find(({ reason }) => reason === 'WaitingForQuota');
    expect(cause.facts.join()).toContain('It is number 1 of 1 in line');

    const { jobs } = await listJobs(inspecting(team), { namespace: team.namespace });
    expect(jobs.map(({ name, state }) => [name, state])).toEqual([
      ['a', 'Running'],
      ['lone', 'Queued'],
    ]);
  });
}
