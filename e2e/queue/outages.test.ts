import { beforeAll, describe, expect, test } from '@jest/globals';
import { ClusterQueue, JobSet, Workload } from '@headway-k8s/api';
import { untilWebhooksApply } from '@headway-k8s/cluster/internal';
import { CustomResourceDefinition, defineKind, Job, Pod } from '@headway-k8s/core';
import { consistently, eventually, localTest, useWorld } from '../harness/index.js';
import { jobSetCrd, queueCrds } from './crds.fixture.js';
import { job, jobSet } from '../harness/manifests.js';
import { conditionsOf, NODES, Team } from '../harness/team.js';

// With the audit off, only a watch can wake a job.
const world = useWorld({
  operators: ['queue'],
  onHost: true,
  args: { queue: ['--audit-interval=0'] },
  crds: queueCrds(),
  nodes: NODES,
});
const operator = () => world.operator('queue');

test('Jobs are served without the JobSet CRD, which may then come, go and come back', async () => {
  const { process } = operator();
  const team = await Team.create(world, { reserved: 2 });
  await team.runs(await team.submit(job('plain')));

  for (const name of ['first', 'second']) {
    const crd = await world.client.create(CustomResourceDefinition, jobSetCrd());
    const created = await eventually(() => team.submit(jobSet(name)));
    expect(created.spec.suspend).toBe(true);
    // There is room for it only if the JobSet that went with the CRD has given its quota back.
    await team.workloadOf(created, { Admitted: 'True/Admitted' });
    await eventually(async () =>
      expect((await world.read(JobSet, created.metadata)).spec.suspend).toBe(false),
    );

    await world.client.delete(CustomResourceDefinition, crd.metadata);
    await eventually(async () =>
      expect(await world.client.get(CustomResourceDefinition, crd.metadata)).toBeUndefined(),
    );
    const between = await team.submit(job(`after-${name}`, { script: { runFor: '0s' } }));
    await team.workloadOf(between, { Finished: 'True/Succeeded' });
  }
  expect(operator().process).toBe(process);
});

/** The most Pods that were ever unfinished at once, and how many there were in all. */
function podCounts(events) {
  const live = new Set();
  const all = new Set();
  let peak = 0;
  for (const { type, object } of events) {
    all.add(object.metadata.uid);
    if (type === 'DELETED' || object.status.phase === 'Succeeded') live.delete(object.metadata.uid);
    else live.add(object.metadata.uid);
    peak = Math.max(peak, live.size);
  }
  return { peak, all: all.size };
}

const finishedIn = async (team) => (await team.workloads()).filter((w) => conditionsOf(w).Finished);

async function expectDrained(team, jobs) {
  for (const one of jobs) await team.workloadOf(one, { Finished: 'True/Succeeded' });
  await eventually(async () => {
    expect((await team.workloads()).map(({ metadata }) => metadata.finalizers)).toEqual(
      jobs.map(() => undefined),
    );
    const { status } = await world.read(ClusterQueue, team.clusterQueue);
    expect(status).toMatchObject({ pendingWorkloads: 0, reservingWorkloads: 0 });
  });
}

test('kill -9 again and again makes no second Workload and overruns no quota', async () => {
  const team = await Team.create(world, { reserved: 3 });
  const pods = await team.record(Pod);
  const workloads = await team.record(Workload);
  const jobs = await Promise.all(
    Array.from({ length: 12 }, (_, i) =>
      team.submit(job(`job-${i}`, { script: { runFor: '300ms' } })),
    ),
  );
  await operator().restart();
  for (const done of [1, 4, 7]) {
    await eventually(async () =>
      expect((await finishedIn(team)).length).toBeGreaterThanOrEqual(done),
    );
    await operator().restart();
  }
  await expectDrained(team, jobs);

  const { peak, all } = podCounts(await pods.stop());
  expect(peak).toBeLessThanOrEqual(3);
  expect(all).toBe(12);
  expect((await workloads.stop()).filter(({ type }) => type === 'ADDED')).toHaveLength(12);
});

localTest('a restart of the API server does neither', async () => {
  const team = await Team.create(world, { reserved: 2 });
  const holders = await Promise.all(['a', 'b'].map((name) => team.submit(job(name))));
  await Promise.all(holders.map((holder) => team.runs(holder)));
  const rest = await Promise.all(
    ['c', 'd', 'e'].map((name) => team.submit(job(name, { script: { runFor: '300ms' } }))),
  );
  await world.cluster.restartApiServer();

  for (const one of rest) await team.workloadOf(one, { QuotaReserved: 'False/Pending' });
  const uids = (await team.workloads()).map(({ metadata }) => metadata.uid);
  const pods = await team.record(Pod);
  await Promise.all(holders.map((holder) => team.script(holder, { runFor: '0s' })));
  await expectDrained(team, [...holders, ...rest]);

  const { peak, all } = podCounts(await pods.stop());
  expect(peak).toBeLessThanOrEqual(2);
  expect(all).toBe(5);
  expect((await team.workloads()).map(({ metadata }) => metadata.uid)).toEqual(uids);
});

test('while the operator is down, only new jobs that name a queue are turned away, and deletion works', async () => {
  const team = await Team.create(world, { reserved: 1 });
  const annotations = { 'kueue.x-k8s.io/job-min-parallelism': '1' };
  const leaving = await team.submit(
    job('leaving', { pods: 2, annotations, metadata: { finalizers: ['example.com/keep'] } }),
  );
  await team.runs(leaving);
  await operator().kill();
  try {
    await world.client.delete(Job, leaving.metadata, { propagation: 'Background' });
    await team.edit(leaving, { metadata: { finalizers: null } });
    await eventually(async () =>
      expect(await world.client.get(Job, leaving.metadata)).toBeUndefined(),
    );
    await expect(team.submit(job('queued'))).rejects.toThrow('mjob.kb.io');
    await team.runs(await team.submit(job('free', { queue: null })));
  } finally {
    await operator().start();
  }
});

describe('without its webhooks', () => {
  beforeAll(async () => {
    for (const kind of ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration']) {
      const plural = `${kind.toLowerCase()}s`;
      const configurations = defineKind({
        group: 'admissionregistration.k8s.io',
        version: 'v1',
        kind,
        plural,
        namespaced: false,
      });
      for (const { metadata } of (await world.client.list(configurations)).items) {
        await world.client.delete(configurations, metadata);
      }
    }
    await untilWebhooksApply(world.client);
  });

  test('what they would have stopped or refused ends in a visible wait', async () => {
    const team = await Team.create(world, { spot: 1 });
    await eventually(() =>
      team.editClusterQueue({
        namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'Is' }] },
      }),
    );
    await eventually(async () => {
      const queue = await world.read(ClusterQueue, team.clusterQueue);
      expect(conditionsOf(queue)).toEqual({ Active: 'False/InvalidSpec' });
    });

    const early = await team.submit(job('early'));
    const timed = await team.submit(
      job('timed', { labels: { 'kueue.x-k8s.io/max-exec-time-seconds': 'soon' } }),
    );
    expect(await team.waits(early, 'ClusterQueueIsInactive')).toContain('spec.namespaceSelector');
    expect(await team.waits(timed, 'InvalidJob')).toContain('max-exec-time-seconds');
    expect(await team.podsOf(early)).toEqual([]);

    await team.editClusterQueue({ namespaceSelector: { matchExpressions: null } });
    await team.runs(early, 'spot');
    await consistently(
      async () => expect((await world.read(Job, timed.metadata)).spec.suspend).toBe(true),
      500,
    );
  });

  test('with --namespace it leaves other namespaces alone, but counts their quota', async () => {
    // With no webhook to suspend a job, a Pod could be made before its flavor is added.
    const suspended = (name) => ({ ...job(name), spec: { ...job(name).spec, suspend: true } });
    const served = await Team.create(world, { reserved: 2 });
    const other = await Team.create(world);
    await other.addLocalQueue('main', { clusterQueue: served.namespace });
    const outside = await other.submit(suspended('outside'));
    await other.runs(outside);
    const before = await other.workloadOf(outside, { PodsReady: 'True/Started' });

    await operator().restart([`--namespace=${served.namespace}`, '--webhook-bind-address=0']);
    await world.client.patch(Workload, before.metadata, { spec: { active: false } });
    await served.workloadOf(await served.submit(suspended('a-fits')), {
      Admitted: 'True/Admitted',
    });
    await served.workloadOf(await served.submit(suspended('b-waits')), {
      QuotaReserved: 'False/Pending',
    });
    expect((await other.workloadOf(outside)).status).toEqual(before.status);
  });
});
