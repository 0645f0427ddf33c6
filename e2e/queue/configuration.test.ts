import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import { crds, Workload } from '@headway-k8s/api';
import { controllerReference, Job, Namespace } from '@headway-k8s/core';
import { onBothClocks, test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, imposeQuota } from '../harness/index.js';
import { queueCrds, sweepCrd } from './crds.fixture.js';
import { pyTorchJobs } from '../harness/frameworks.js';
import {
  job,
  jobSet,
  KINDS,
  podTemplate,
  QUEUE_LABEL,
  RELEASED,
  replicatedJob,
} from '../harness/manifests.js';
import { conditionsOf, NODES, Team } from '../harness/team.js';

// With the audit off, only a timer can end these waits.
const WORLD = {
  operators: ['queue', 'jobset'],
  args: {
    queue: [
      `--config=${fileURLToPath(new URL('configuration.yaml', import.meta.url))}`,
      '--audit-interval=0',
    ],
  },
  crds: [...queueCrds(), ...crds(['jobset', 'training']), sweepCrd()],
  nodes: NODES,
};

const timeOf = ({ status }, type) =>
  Date.parse(status.conditions.find((c) => c.type === type).lastTransitionTime);
/** The state passes quickly, so it is looked for in a record. */
const timedOutIn = (record) =>
  eventually(() => {
    const { changes } = record;
    const found = changes.find(
      ({ object }) => conditionsOf(object).Evicted === 'True/PodsReadyTimeout',
    );
    if (!found) throw new Error(`No timeout yet. Last seen: ${JSON.stringify(changes.at(-1))}`);
    const { status } = found.object;
    return { ...status, message: status.conditions.find(({ type }) => type === 'Evicted').message };
  });
onBothClocks(WORLD, (world) => {
  const isGone = (kind, { metadata }) =>
    eventually(async () => expect(await world.client.get(kind, metadata)).toBeUndefined());

  virtualTest.concurrent(
    'a job whose Pods never get ready names the cause and the attempt, is given up, and then deleted',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const versions = await team.record(Workload);
      const created = await team.submit(job('broken', { script: { stuck: 'ImagePullBackOff' } }));
      expect((await timedOutIn(versions)).message).toMatch(
        /within 15 s\. Pod broken-\w+ cannot pull/,
      );
      await eventually(async () =>
        expect(await team.waits(created, 'ImagePullFailed')).toMatch(/^Attempt 2: Pod broken-/),
      );
      await isGone(Job, created);
      const goneAt = Date.now();
      expect((await world.eventsOf(created)).map(({ message }) => message)).toContainEqual(
        expect.stringMatching(/^Attempt 2 was the last.* Pod broken-\w+ cannot pull/),
      );

      const history = (await versions.stop()).map(({ object }) => object);
      const first = (conditions) => history.find((one) => conditionsOf(one).Evicted === conditions);
      const evicted = first('True/PodsReadyTimeout');
      expect(timeOf(evicted, 'Evicted') - timeOf(evicted, 'Admitted')).toBeGreaterThanOrEqual(
        15_000,
      );
      expect(
        timeOf(first('False/QuotaReserved'), 'Admitted') - timeOf(evicted, 'Evicted'),
      ).toBeGreaterThanOrEqual(6000);
      const given = first('True/DeactivatedDueToRequeuingLimitExceeded');
      expect(given.status.schedulingStats.evictions).toEqual([
        { reason: 'PodsReadyTimeout', underlyingCause: 'WaitForStart', count: 1 },
        { reason: 'Deactivated', underlyingCause: 'RequeuingLimitExceeded', count: 1 },
      ]);
      expect(goneAt - timeOf(given, 'Evicted')).toBeGreaterThanOrEqual(8000);
    },
  );

  test.concurrent.each([
    ['Job', job],
    ['JobSet', jobSet],
  ])(
    'a %s whose Pods a ResourceQuota refuses times out in its words, and runs once it is lifted',
    async (_, make) => {
      const team = await Team.create(world, { reserved: 1 });
      const lift = await imposeQuota(world.client, team.namespace, { pods: '0' });
      const versions = await team.record(Workload);
      const created = await team.submit(make('refused'));
      expect((await timedOutIn(versions)).message).toContain('exceeded quota');
      await versions.stop();
      await lift();
      await team.workloadOf(created, {
        PodsReady: 'True/Started',
        Requeued: 'True/BackoffFinished',
      });
    },
  );

  virtualTest.concurrent(
    'a job that stops being ready has the recovery timeout to get so again',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const versions = await team.record(Workload);
      const created = await team.submit(job('flaky'));
      await team.workloadOf(created, { PodsReady: 'True/Started' });
      await team.script(created, { readyAfter: '10m' });
      await team.workloadOf(created, { PodsReady: 'False/WaitForRecovery' });
      await team.script(created, { readyAfter: '0s' });
      await team.workloadOf(created, { PodsReady: 'True/Recovered' });
      await team.script(created, { readyAfter: '10m' });
      const { schedulingStats, message } = await timedOutIn(versions);
      await versions.stop();
      expect(schedulingStats.evictions).toEqual([
        { reason: 'PodsReadyTimeout', underlyingCause: 'WaitForRecovery', count: 1 },
      ]);
      expect(message).toMatch(/ready again within 8 s\. Pod flaky-/);
    },
  );

  virtualTest.concurrent(
    'a JobSet is not timed out for a stage whose turn has not come',
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const manifest = jobSet('staged');
      manifest.spec.replicatedJobs.push({
        ...replicatedJob('train'),
        dependsOn: [{ name: 'main', status: 'Complete' }],
      });
      const created = await team.submit(manifest);
      await team.workloadOf(created, { PodsReady: 'True/Started' });
      await consistently(
        async () => expect(conditionsOf(await team.workloadOf(created)).Evicted).toBeUndefined(),
        17_000,
      );
    },
  );

  test.concurrent('a finished Workload is deleted after its time and not made again, and has the labels to copy', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const created = await team.submit(
      job('brief', { labels: { 'cost-center': 'ml', other: 'x' }, script: { runFor: '0s' } }),
    );
    const finished = await team.workloadOf(created, { Finished: 'True/Succeeded' });
    expect(finished.metadata.labels).toEqual({
      'cost-center': 'ml',
      'kueue.x-k8s.io/job-uid': created.metadata.uid,
    });
    await isGone(Workload, finished);
    expect(Date.now() - timeOf(finished, 'Finished')).toBeGreaterThanOrEqual(5000);
    await consistently(async () => expect(await team.workloads()).toEqual([]), 1000);
    await team.read(created);
  });

  test.concurrent('kube-system is never queued, though the selector takes it in', async () => {
    const { metadata, spec } = job('system', { queue: null });
    const manifest = { metadata: { ...metadata, namespace: 'kube-system' }, spec };
    expect((await world.client.create(Job, manifest, { dryRun: true })).spec.suspend).toBe(false);
  });

  virtualTest.concurrent('a job that a person deactivates is kept', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const created = await team.submit(job('paused'));
    await team.runs(created);
    await team.setActive(created, false);
    await team.workloadOf(created, RELEASED);
    await consistently(() => team.read(created), 10_000);
  });

  test.concurrent('a job that names no queue is held, and says so until it names one', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const created = await team.submit(job('nameless', { queue: null }));
    expect(created.spec.suspend).toBe(true);
    expect(await team.waits(created, 'NoQueueName')).toContain(QUEUE_LABEL);
    await team.edit(created, { metadata: { labels: { [QUEUE_LABEL]: 'main' } } });
    await team.runs(created);
  });

  virtualTest.concurrent(
    'in a namespace that is not managed nothing is suspended, and what was admitted runs on',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const setUnmanaged = (value) =>
        world.client.patch(
          Namespace,
          { name: team.namespace },
          { metadata: { labels: { 'example.com/unmanaged': value } } },
        );
      const admitted = await team.submit(job('admitted'));
      const [pod] = await team.runs(admitted);
      const waiting = await team.submit(job('waiting'));
      await team.workloadOf(waiting);

      await setUnmanaged('true');
      await team.waits(waiting, 'NamespaceNotManaged');
      const outside = await team.submit(job('outside'));
      expect(outside.spec.suspend).toBe(false);
      await team.runs(outside);
      expect((await team.runs(admitted))[0].metadata.uid).toBe(pod.metadata.uid);

      for (const one of [admitted, outside])
        await world.client.delete(Job, one.metadata, { propagation: 'Background' });
      await setUnmanaged(null);
      await team.runs(waiting);
    },
  );

  test.concurrent('a kind that the file leaves out is refused if it names a queue, and left alone if not', async () => {
    const team = await Team.create(world, { reserved: 1 });
    await expect(team.submit(pyTorchJobs.make('queued'))).rejects.toThrow(
      'integrations.frameworks does not list kubeflow.org/pytorchjob',
    );
    expect(
      (await team.submit(pyTorchJobs.make('free', { queue: null }))).spec.runPolicy?.suspend,
    ).toBeFalsy();
  });

  test.concurrent("the Job of an external framework follows its owner's Workload, and gets none of its own", async () => {
    const team = await Team.create(world, { reserved: 0 });
    const { namespace } = team;
    const owner = await world.client.create(KINDS.Sweep, {
      metadata: { name: 'theirs', namespace, labels: { [QUEUE_LABEL]: 'main' } },
    });
    const ownerReferences = [controllerReference(owner)];
    await world.client.create(Workload, {
      metadata: {
        name: 'theirs',
        namespace,
        ownerReferences,
        labels: { 'kueue.x-k8s.io/job-uid': owner.metadata.uid },
      },
      spec: { queueName: 'main', podSets: [{ name: 'main', count: 1, template: podTemplate() }] },
    });
    const child = await team.submit(job('child', { metadata: { ownerReferences } }));
    await eventually(async () => expect((await team.read(child)).spec.suspend).toBe(true));
    await team.setQuota({ reserved: 1 });
    await team.workloadOf(owner, { Admitted: 'True/Admitted' });
    await team.edit(child, { spec: { suspend: false } });
    await team.runs(child);
    expect(await team.workloads()).toHaveLength(1);
  });
});
