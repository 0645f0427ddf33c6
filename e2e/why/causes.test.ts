// Every cause, for every kind that can have it, with all four operators running.
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { crds, RayJob } from '@headway-k8s/api';
import { Lease } from '@headway-k8s/core';
import { startScriptedDashboard } from '@headway-k8s/testing';
import { isLocal, shippedOperator, useWorld } from '../harness/index.js';
import { installPodGroups, VOLCANO } from '../harness/pod-groups.js';
import { KINDS } from '../queue/jobs.fixture.js';
import { holdScenarios } from './holds.scenarios.js';
import { nodeScenarios } from './node.scenarios.js';
import { podScenarios } from './pods.scenarios.js';
import { queueScenarios } from './queue.scenarios.js';
import {
  containing,
  EVERY_KIND,
  except,
  hangUp,
  including,
  only,
  Scene,
  untilServed,
} from './why.fixture.js';

const config = (file) => `--config=${fileURLToPath(new URL(file, import.meta.url))}`;
// Over a hundred jobs stay, and an audit every 3 s would cost more than all the rest.
const LEADING = ['--leader-elect=true', '--audit-interval=10m'];
// With no annotation to read, the answer can only come from a fresh decision.
const SILENT = '--wait-report-delay=1h';

(isLocal ? describe : describe.skip)('headway why', () => {
  let dashboard;
  const world = useWorld({
    operators: ['queue', 'jobset'],
    crds: crds(),
    args: { queue: [...LEADING, SILENT, config('queue.yaml')], jobset: [...LEADING, SILENT] },
  });
  const run = async (name, args, as = name) =>
    (await world.install(shippedOperator(name), [...LEADING, ...args], as)).start();
  afterAll(() => (hangUp(), dashboard?.close()));

  const stop = (...names) => Promise.all(names.map((name) => world.operator(name).kill('SIGTERM')));

  test('every kind: a PodGroup whose CRD is missing, and one that is not schedulable', async () => {
    const scene = await Scene.in(world);
    const share = `--namespace=${scene.namespace}`;
    await Promise.all([
      run('training', [share, '--gang-scheduler-name=volcano'], 'gang-training'),
      run('ray', [share, '--batch-scheduler=volcano'], 'gang-ray'),
    ]);
    // Nothing makes a PodGroup for these two, so their users do.
    const ownGroup = only('Job', 'JobSet').map((framework) => ({
      ...framework,
      make(name, options) {
        const job = framework.make(name, { ...options, spec: { schedulerName: 'volcano' } });
        const { template } = job.spec.replicatedJobs?.[0].template.spec ?? job.spec;
        template.metadata.annotations = { 'scheduling.k8s.io/group-name': 'own' };
        return job;
      },
    }));
    await scene.submit([...ownGroup, ...except('Job', 'JobSet')]);
    await scene.waitFor({
      reason: 'CRDNotInstalled',
      message: containing('podgroups.scheduling.volcano.sh'),
    });

    await installPodGroups(world.client, VOLCANO);
    await untilServed(world, VOLCANO);
    await scene.waitFor({ reason: 'PodGroupNotFound' }, { jobs: scene.jobs.slice(0, 2) });
    await scene.create({ metadata: { name: 'own' }, spec: { minMember: 1 } }, VOLCANO);
    await scene.waitFor({
      reason: 'PodGroupPending',
      message: containing('has not yet looked at'),
    });
    const conditions = [
      { type: 'Unschedulable', status: 'True', message: '1/1 tasks in gang unschedulable' },
    ];
    for (const { metadata } of (await world.client.list(VOLCANO, scene)).items)
      await world.client.patch(VOLCANO, metadata, { status: { phase: 'Inqueue', conditions } });
    await scene.waitFor({
      reason: 'PodGroupUnschedulable',
      message: containing('1/1 tasks in gang'),
    });

    for (const job of scene.jobs) await world.client.delete(KINDS[job.kind], job.metadata);
    await stop('gang-training', 'gang-ray');
  }, 300_000);

  describe('causes', () => {
    beforeAll(async () => {
      dashboard = await startScriptedDashboard({ follow: () => world.client });
      const ray = [
        config('ray.yaml'),
        '--status-check-timeout=2h',
        `--dashboard-url=${dashboard.url}`,
      ];
      await Promise.all([run('training', []), run('ray', ray)]);
    });
    queueScenarios(world);
    podScenarios(world);
    nodeScenarios(world);
    holdScenarios(world);

    test.concurrent('a RayJob whose submitter dies, and whose dashboard then fails', async () => {
      const scene = await Scene.in(world);
      const [job] = await scene.submit(only('RayJob'));
      await scene.until(job, ({ state, pods }) =>
        expect([state, pods.length]).toEqual(['running', 2]),
      );
      const { rayClusterName, jobId } = (await world.read(RayJob, job.metadata)).status;
      const head = dashboard.head(scene.namespace, rayClusterName);
      head.intercept(() => undefined);
      head.set(jobId, 'RUNNING');
      await scene.script(
        { runFor: '0s', exitCode: 9 },
        { 'batch.kubernetes.io/job-name': 'rayjob' },
      );
      await scene.waitFor({
        reason: 'PodFailed',
        message: containing('exit code 9'),
        holdsUp: [{ reason: 'Failed', object: { kind: 'Job' } }, { reason: 'SubmitterEnded' }],
      });

      head.intercept(() => ({ status: 503, body: 'overloaded' }));
      const [{ causes, timers }] = await scene.waitFor({
        reason: 'DashboardUnreachable',
        message: containing('it answers 503: overloaded'),
      });
      const at = new Date(Date.parse(causes[0].since) + 7_200_000)
        .toISOString()
        .replace('.000', '');
      expect(timers).toEqual([{ at, effect: containing('JobStatusCheckTimeoutExceeded') }]);
    });
  });

  test('a leader publishes no setting that may be secret', async () => {
    const { metadata } = await world.read(Lease, {
      namespace: 'headway-system',
      name: 'ray-operator-leader',
    });
    const advert = metadata.annotations['headway.dev/leader'];
    expect(JSON.parse(advert).settings.flags).toEqual({ 'status-check-timeout': ['2h'] });
    expect(advert).not.toContain('not-for-the-lease');
  });

  test('every kind: no operator holds the Lease', async () => {
    const scene = await Scene.in(world);
    await scene.submit(EVERY_KIND, ({ kind }) => (kind === 'Job' ? { queue: 'main' } : {}));
    await scene.each(({ state, pods }, { kind }) =>
      kind === 'Job' ? expect(state).toBe('waiting') : expect(pods[0].phase).toBe('Running'),
    );
    // Three give their Leases up, and one leaves its own to run out.
    await Promise.all([stop('queue', 'training', 'ray'), world.operator('jobset').kill()]);
    await scene.each(({ causes, warnings }, { kind }) => {
      const message = containing(kind === 'JobSet' ? 'last renewed it' : 'gave it up');
      expect(causes[0]).toMatchObject({ reason: 'NoOperator', message, object: { kind: 'Lease' } });
      expect(warnings).not.toEqual(including('default settings'));
    });
  });
});
