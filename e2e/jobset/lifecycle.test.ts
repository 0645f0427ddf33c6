import { createHash } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { JobSet } from '@headway-k8s/api';
import { Job, PersistentVolumeClaim, Service } from '@headway-k8s/core';
import { describe, expect, test } from '@jest/globals';
import { consistently, eventually, localConcurrentTest, useWorld } from '../harness/index.js';
import { after, FAILS, P, replicated, SUCCEEDS } from './manifests.js';
import { record } from '../harness/record.js';
import { conditionOf, sceneIn, uidOf } from './scene.js';

const world = useWorld({
  operators: ['jobset'],
  args: { jobset: ['--config', fileURLToPath(new URL('gates.yaml', import.meta.url))] },
});

const counted = (counter, { namespace }) =>
  world.operator('jobset').metric(counter, { jobset_name: 'js', namespace });

describe('children', () => {
  test.concurrent('Jobs and Pods say where they stand, and have DNS names', async () => {
    const scene = await sceneIn(world);
    const jobSet = await scene.create(
      {
        coordinator: { replicatedJob: 'a', podIndex: 1 },
        network: { subdomain: 'net', publishNotReadyAddresses: false },
        replicatedJobs: [
          replicated('a', { pods: 2, groupName: 'g' }),
          replicated('b'),
          replicated('c', { replicas: 2, groupName: 'g', metadata: { labels: { own: 'yes' } } }),
        ],
      },
      { labels: { parent: 'only' } },
    );
    const pod = (await scene.running(5)).at(-1);
    expect(await scene.jobNames()).toEqual(['js-a-0', 'js-b-0', 'js-c-0', 'js-c-1']);

    const keys = Object.entries({
      'jobset-name': 'js',
      'jobset-uid': uidOf(jobSet),
      'replicatedjob-name': 'c',
      'replicatedjob-replicas': '2',
      'job-index': '1',
      'global-replicas': '4',
      'job-global-index': '3',
      'group-name': 'g',
      'group-replicas': '3',
      'job-group-index': '2',
      'job-key': createHash('sha1').update(`${scene.namespace}/js-c-1`).digest('hex'),
      'restart-attempt': '0',
      'job-restart-attempt': '0',
      coordinator: 'js-a-0-1.net',
    });
    const expected = Object.fromEntries(keys.map(([key, value]) => [P + key, value]));
    const owned = [{ uid: uidOf(jobSet), controller: true }];
    const job = await scene.job('js-c-1');
    expect(job.metadata.labels).toEqual({ ...expected, own: 'yes' });
    expect(job.metadata).toMatchObject({ annotations: expected, ownerReferences: owned });
    expect(pod).toMatchObject({
      metadata: { labels: { ...expected, [`${P}priority`]: '0' }, annotations: expected },
      spec: { hostname: 'js-c-1-0', subdomain: 'net' },
    });

    const service = await scene.client.get(Service, scene.named('net'));
    expect(service).toMatchObject({
      metadata: { ownerReferences: owned },
      spec: { clusterIP: 'None', selector: { [`${P}jobset-name`]: 'js' } },
    });
    expect(service.spec.publishNotReadyAddresses).toBeFalsy();
    const { status } = await scene.status({
      restarts: 0,
      replicatedJobsStatus: [
        { name: 'c', ready: 2, active: 2 },
        { name: 'b', ready: 1, active: 1 },
        { name: 'a', ready: 1, active: 1 },
      ],
    });
    expect(status.conditions).toBeUndefined();
  });

  test.concurrent('without DNS hostnames there is no Service and no subdomain', async () => {
    const scene = await sceneIn(world);
    await scene.create({
      network: { enableDNSHostnames: false },
      replicatedJobs: [replicated('a')],
    });
    const [pod] = await scene.running(1);
    expect(pod.spec.subdomain).toBeUndefined();
    expect(await scene.client.get(Service, scene.self)).toBeUndefined();
  });

  test.concurrent('a deleted Job or Service is made again', async () => {
    const scene = await sceneIn(world);
    await scene.create({ replicatedJobs: [replicated('a')] });
    await scene.counts('a', { ready: 1 });
    for (const [kind, name] of [
      [Job, 'js-a-0'],
      [Service, 'js'],
    ]) {
      const old = await scene.client.get(kind, scene.named(name));
      await scene.client.delete(kind, old.metadata, { propagation: 'Foreground' });
      await eventually(async () =>
        expect(uidOf(await scene.client.get(kind, old.metadata))).not.toBe(uidOf(old)),
      );
    }
    await scene.running(1);
    expect((await scene.get()).status.terminalState).toBeUndefined();
  });

  // A real cluster's provisioner may need a real Node to bind a claim.
  localConcurrentTest(
    'claims go to the Pods that mount them, and a retained one is reused',
    async () => {
      const scene = await sceneIn(world);
      const claim = (name, storage = '1Gi') => ({
        metadata: { name, labels: { kind: name } },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
      });
      const volumeMounts = ['tmp', 'kept'].map((name) => ({ name, mountPath: `/${name}` }));
      const spec = (whenDeleted, storage) => ({
        replicatedJobs: [replicated('a', { container: { volumeMounts } }), replicated('b')],
        volumeClaimPolicies: [
          { templates: [claim('tmp')] },
          { templates: [claim('kept', storage)], retentionPolicy: { whenDeleted } },
        ],
      });
      const kept = () => scene.client.get(PersistentVolumeClaim, scene.named('kept-js'));
      await scene.create(spec('Retain'));
      await scene.running(2);
      expect((await scene.jobs()).map((job) => job.spec.template.spec.volumes)).toEqual([
        ['tmp', 'kept'].map((name) => ({
          name,
          persistentVolumeClaim: { claimName: `${name}-js` },
        })),
        undefined,
      ]);
      const first = await kept();
      expect(first.metadata.labels).toEqual({ kind: 'kept', [`${P}jobset-name`]: 'js' });

      await scene.client.delete(JobSet, scene.self);
      await scene.gone(PersistentVolumeClaim, 'tmp-js');
      await expect(scene.create(spec('Delete'))).rejects.toThrow('[1].retentionPolicy.whenDeleted');
      await expect(scene.create(spec('Retain', '2Gi'))).rejects.toThrow(
        'resources.requests.storage',
      );
      const second = await scene.create(spec('Retain', '1024Mi'));
      await scene.running(2, { [`${P}jobset-uid`]: uidOf(second) });
      expect(uidOf(await kept())).toBe(uidOf(first));
    },
  );

  test.concurrent('a JobSet that another controller manages is left alone', async () => {
    const scene = await sceneIn(world);
    const created = await scene.create({ managedBy: 'a.io/b', replicatedJobs: [replicated('a')] });
    const ours = await sceneIn(world, 'ours', scene.namespace);
    await ours.create({ managedBy: `${P}jobset-controller`, replicatedJobs: [replicated('a')] });
    await ours.running(1);
    await consistently(async () => expect(await scene.get()).toEqual(created), 2000);
    expect(await scene.jobs()).toEqual([]);
  });

  test.concurrent('an elastic Job follows the size in its template', async () => {
    const scene = await sceneIn(world);
    await scene.create({ replicatedJobs: [replicated('a', { pods: 2 })] });
    const before = await scene.running(2);
    await scene.edit({ replicatedJobs: [replicated('a', { pods: 3 })] });
    expect((await scene.running(3)).map(uidOf)).toEqual(expect.arrayContaining(before.map(uidOf)));
  });

  test.concurrent('a garbled restart label does not disturb a running Job', async () => {
    const scene = await sceneIn(world);
    await scene.create({ replicatedJobs: [replicated('a')] });
    const [pod] = await scene.running(1);
    const labels = { [`${P}restart-attempt`]: 'first' };
    const job = await scene.client.patch(Job, scene.named('js-a-0'), { metadata: { labels } });
    await scene.exit(pod);
    await scene.condition('Completed');
    expect((await scene.jobs()).map(uidOf)).toEqual([uidOf(job)]);
  });

  test.concurrent('no child is made again while the JobSet is deleted in the foreground', async () => {
    const scene = await sceneIn(world);
    const slow = replicated('slow', { script: { stopAfter: '2s' } });
    await scene.create({ replicatedJobs: [slow, replicated('quick', { replicas: 3 })] });
    await scene.counts('quick', { ready: 3 });
    await scene.counts('slow', { ready: 1 });
    const logs = await Promise.all(
      [Job, Service].map((kind) => record(scene.client, kind, scene.namespace)),
    );
    await scene.client.delete(JobSet, scene.self, { propagation: 'Foreground' });
    await scene.gone(JobSet, 'js');
    await Promise.all(logs.map((log) => log.stop()));
    expect(logs[0].changes.map(({ type }) => type)).toContain('DELETED');
    expect(logs.flatMap((log) => log.added())).toEqual([]);
  });
});

describe('success', () => {
  test.concurrent('All needs every Job, and is announced and counted', async () => {
    const scene = await sceneIn(world);
    await scene.create({
      replicatedJobs: [replicated('a', { script: SUCCEEDS }), replicated('b')],
    });
    expect((await scene.counts('a', { succeeded: 1 })).status.terminalState).toBeUndefined();
    await scene.exit((await scene.running(1))[0]);
    await scene.condition('Completed', { reason: 'AllJobsCompleted' });
    await scene.status({ terminalState: 'Completed' });
    await scene.events('Normal AllJobsCompleted');
    expect(await counted('jobset_completed_total', scene)).toBe(1);
  });

  test.concurrent('Any needs one target, and unfinished Jobs go long before the TTL', async () => {
    const scene = await sceneIn(world);
    await scene.create({
      ttlSecondsAfterFinished: 3600,
      successPolicy: { operator: 'Any', targetReplicatedJobs: ['b'] },
      replicatedJobs: [replicated('a', { script: SUCCEEDS }), replicated('b', { replicas: 2 })],
    });
    expect((await scene.counts('a', { succeeded: 1 })).status.terminalState).toBeUndefined();
    await scene.exit((await scene.running(2))[0]);
    await scene.condition('Completed');
    await eventually(async () => expect(await scene.jobNames()).toEqual(['js-a-0', 'js-b-0']));
    await scene.counts('b', { succeeded: 1, active: 0, ready: 0 });

    await scene.edit({ ttlSecondsAfterFinished: 0 });
    await scene.gone(JobSet, 'js');
    expect(await scene.jobs()).toEqual([]);
  });

  test.concurrent('a succeeded Job that is deleted by hand is not run again', async () => {
    const scene = await sceneIn(world);
    await scene.create({ replicatedJobs: [replicated('a', { replicas: 2 })] });
    const [first, second] = await scene.running(2);
    await scene.exit(first);
    await scene.counts('a', { succeeded: 1 });
    const log = await record(scene.client, Job, scene.namespace);
    await scene.client.delete(Job, scene.named('js-a-0'));
    await eventually(async () =>
      expect((await scene.get()).metadata.annotations).toHaveProperty([
        'jobset.headway.dev/succeeded',
      ]),
    );
    await scene.exit(second);
    await scene.condition('Completed');
    await log.stop();
    expect(log.added()).toEqual([]);
  });
});

describe('failure', () => {
  const attempt = (number) => ({ [`${P}restart-attempt`]: String(number) });

  test.concurrent('without a policy the first failed Job fails the JobSet', async () => {
    const scene = await sceneIn(world);
    await scene.create({ replicatedJobs: [replicated('a'), replicated('b', { script: FAILS })] });
    const { message } = await scene.condition('Failed', { reason: 'FailedJobs' });
    expect(message).toMatch(/\(first failed job: js-b-0\)$/);
    await scene.events('Warning FailedJobs');
    await eventually(async () => expect(await scene.jobNames()).toEqual(['js-b-0']));
    expect(await counted('jobset_failed_total', scene)).toBe(1);
  });

  test.concurrent('a restart replaces every Job, until maxRestarts are used', async () => {
    const scene = await sceneIn(world);
    await scene.create({
      failurePolicy: { maxRestarts: 1 },
      replicatedJobs: [replicated('a', { script: SUCCEEDS }), replicated('b')],
    });
    await scene.counts('a', { succeeded: 1 });
    await scene.exit((await scene.running(1))[0], 1);
    await scene.condition('RestartingJobSet', { status: 'False', reason: 'JobsReady' });
    await scene.events('Warning DefaultFailurePolicy', 'Warning RestartJobSetFailurePolicyAction');
    expect((await scene.job('js-a-0')).metadata.labels).toMatchObject(attempt(1));

    const [pod] = await scene.running(1, { ...attempt(1), [`${P}replicatedjob-name`]: 'b' });
    await scene.exit(pod, 1);
    await scene.condition('Failed', { reason: 'ReachedMaxRestarts' });
    await scene.status({ terminalState: 'Failed', restarts: 1, restartsCountTowardsMax: 1 });
  });

  test.concurrent('rules tell failures apart by reason and message', async () => {
    const scene = await sceneIn(world);
    const onExitCodes = { operator: 'In', values: [41, 42] };
    const job = { podFailurePolicy: { rules: [{ action: 'FailJob', onExitCodes }] } };
    await scene.create({
      failurePolicy: {
        rules: [
          { action: 'FailJobSet', onJobFailureMessagePatterns: ['(?i)EXIT CODE 42'] },
          {
            action: 'RestartJobSetAndIgnoreMaxRestarts',
            onJobFailureReasons: ['PodFailurePolicy'],
          },
        ],
      },
      replicatedJobs: [replicated('a', { job })],
    });
    await scene.exit((await scene.running(1))[0], 41);
    await scene.events('Warning FailurePolicy_failurePolicyRule1');
    await scene.exit((await scene.running(1, attempt(1)))[0], 42);
    await scene.condition('Failed', { reason: 'FailJobSetFailurePolicyAction' });
    expect((await scene.get()).status.restartsCountTowardsMax).toBeUndefined();
  });

  test.concurrent.each([
    ['Recreate', ['js-a-0', 'js-slow-0']],
    ['BlockingRecreate', ['js-slow-0']],
  ])('while an old Job lingers under %s, the Jobs are %j', async (restartStrategy, names) => {
    const scene = await sceneIn(world);
    await scene.create({
      failurePolicy: { maxRestarts: 1, restartStrategy },
      replicatedJobs: [
        replicated('a'),
        replicated('slow', { pod: { terminationGracePeriodSeconds: 600 } }),
      ],
    });
    const [failing, slow] = await scene.running(2);
    await scene.script(slow, { stopAfter: 'forever' });
    await scene.exit(failing, 1);
    await scene.waitsFor('JobTerminating', 'js-slow-0');
    await eventually(async () => expect(await scene.jobNames()).toEqual(names));
    await consistently(async () => expect(await scene.jobNames()).toEqual(names), 1000);
    await scene.script(slow, { stopAfter: '0' });
    await scene.running(2, attempt(1));
  });

  test.concurrent('RestartJob replaces only the failed Job', async () => {
    const scene = await sceneIn(world);
    await scene.create({
      failurePolicy: { maxRestarts: 1, rules: [{ action: 'RestartJob' }] },
      replicatedJobs: [replicated('a', { replicas: 2 })],
    });
    const [healthy, failing] = await scene.running(2);
    await scene.exit(failing, 1);
    await scene.running(1, { [`${P}job-restart-attempt`]: '1' });
    expect(uidOf((await scene.running(2))[0])).toBe(uidOf(healthy));
    const jobSet = await scene.counts('a', {
      jobRestarts: [0, 1],
      jobRestartsCountTowardsMax: [0, 1],
    });
    expect([jobSet.status.restarts, conditionOf(jobSet, 'RestartingJobSet')]).toEqual([
      0,
      undefined,
    ]);
    await scene.events('Warning RestartJobFailurePolicyAction');
    await scene.exit(healthy, 1);
    await scene.condition('Failed', { reason: 'ReachedMaxRestarts' });
  });

  test.concurrent.each(['RestartJobSetAndIgnoreMaxRestarts', 'RestartJobAndIgnoreMaxRestarts'])(
    '%s backs off, and says so',
    async (action) => {
      const scene = await sceneIn(world);
      const log = await record(scene.client, Job, scene.namespace);
      await scene.create({
        failurePolicy: { rules: [{ action }] },
        replicatedJobs: [replicated('a', { script: FAILS })],
      });
      await scene.waitsFor('RestartBackoff', action);
      await eventually(() => expect(log.added().length).toBeGreaterThanOrEqual(5));
      await log.stop();
      await scene.client.delete(JobSet, scene.self);
      const starts = log.changes
        .filter(({ type }) => type === 'ADDED')
        .map(({ object }) => Date.parse(object.metadata.creationTimestamp));
      for (const n of [1, 2, 3, 4]) {
        expect(starts[n] - starts[n - 1]).toBeGreaterThanOrEqual(1000 * 2 ** (n - 1));
      }
    },
  );
});

describe('order', () => {
  const UNREADY = { readyAfter: 'forever' };

  test.concurrent('a dependency holds a replicated job back, by name, and no later one', async () => {
    const scene = await sceneIn(world);
    await scene.create({
      replicatedJobs: [
        replicated('server', { script: UNREADY }),
        replicated('report', after('server', 'Complete')),
        replicated('client', after('server', 'Ready')),
      ],
    });
    const [server] = await scene.running(1);
    await scene.waitsFor('DependencyNotMet', 'report starts once server is Complete');
    expect(await scene.jobNames()).toEqual(['js-server-0']);
    await scene.script(server, { readyAfter: '0' });
    await scene.running(2);
    expect(await scene.jobNames()).toEqual(['js-client-0', 'js-server-0']);
    await scene.exit(server);
    await scene.counts('report', { ready: 1 });
    await scene.stopsWaiting();
  });

  test.concurrent.each([false, true])(
    'InOrder starts each replicated job once the last is ready (created suspended: %s)',
    async (suspend) => {
      const scene = await sceneIn(world);
      await scene.create({
        suspend,
        startupPolicy: { startupPolicyOrder: 'InOrder' },
        replicatedJobs: [replicated('a', { script: UNREADY }), replicated('b')],
      });
      if (suspend) {
        await scene.counts('b', { suspended: 1 });
        await scene.edit({ suspend: false });
      }
      await scene.waitsFor('StartupOrder', 'b starts once a is Ready');
      await scene.condition('StartupPolicyInProgress');
      const [first] = await scene.running(1);
      expect(await scene.pods()).toHaveLength(1);
      await scene.script(first, { readyAfter: '0' });
      await scene.condition('StartupPolicyCompleted');
      await scene.condition('StartupPolicyInProgress', { status: 'False' });
      await scene.running(2);
    },
  );
});

describe('suspension', () => {
  test.concurrent('a JobSet created suspended has its children, and waits quietly', async () => {
    const scene = await sceneIn(world);
    await scene.create({ suspend: true, replicatedJobs: [replicated('a')] });
    await scene.counts('a', { suspended: 1 });
    await scene.condition('Suspended', { reason: 'SuspendedJobs' });
    expect(await scene.client.get(Service, scene.self)).toBeDefined();
    await consistently(
      async () => expect((await scene.get()).metadata.annotations).toBeUndefined(),
      2500,
    );
    expect(await scene.pods()).toEqual([]);

    await scene.edit({ suspend: false });
    await scene.running(1);
    await scene.condition('Suspended', { status: 'False', reason: 'ResumeJobs' });
    await scene.events('Normal SuspendedJobs', 'Normal ResumeJobs');
  });

  test.concurrent('a resume replaces the old selectors, tolerations, gates and labels', async () => {
    const scene = await sceneIn(world);
    const placed = (key, value, more) => {
      const job = replicated('a', {
        pod: { nodeSelector: { [key]: value }, tolerations: [{ key, value }], ...more },
      });
      job.template.spec.template.metadata.labels = { [value]: 'yes' };
      return [job];
    };
    await scene.create({ suspend: true, replicatedJobs: [replicated('a')] });
    await scene.counts('a', { suspended: 1 });
    const job = await scene.job('js-a-0');

    const gated = { schedulingGates: [{ name: 'a.io/gate' }] };
    await scene.edit({ suspend: false, replicatedJobs: placed('flavor', 'spot', gated) });
    await scene.waitsFor('PodSchedulingGated', 'a.io/gate');
    // One write suspends and restores, as a queue does when it evicts.
    await scene.edit({ suspend: true, replicatedJobs: [replicated('a')] });
    await scene.edit({ suspend: false, replicatedJobs: placed('kubernetes.io/os', 'linux') });

    const [pod] = await scene.running(1);
    expect(pod.spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux' });
    expect(pod.spec.tolerations.map(({ key }) => key)).not.toContain('flavor');
    expect([pod.metadata.labels.spot, pod.metadata.labels.linux]).toEqual([undefined, 'yes']);
    expect(uidOf(await scene.job('js-a-0'))).toBe(uidOf(job));
  });

  test.concurrent.each([
    ['a gang resumes with all its ranks', 3, ['0', '1', '2']],
    ['a Job that works through a list resumes where it was', 4, ['1', '2', '3']],
  ])('%s', async (_, completions, indexes) => {
    const scene = await sceneIn(world);
    await scene.create({ replicatedJobs: [replicated('a', { pods: 3, job: { completions } })] });
    await scene.exit((await scene.running(3))[0]);
    await eventually(async () => expect((await scene.job('js-a-0')).status.succeeded).toBe(1));
    await scene.edit({ suspend: true });
    await scene.running(0);
    await scene.edit({ suspend: false });
    const indexOf = (pod) => pod.metadata.annotations['batch.kubernetes.io/job-completion-index'];
    expect((await scene.running(3)).map(indexOf)).toEqual(indexes);
    await scene.status({ restarts: 0 });
  });
});
