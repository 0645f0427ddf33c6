// Every cause, for every kind that can have it, with all four operators running.
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, beforeEach, describe, expect } from '@jest/globals';
import { crds, RayJob } from '@headway-k8s/api';
import { Lease } from '@headway-k8s/core';
import { researcherScenarios } from '../cli/researcher.scenarios.js';
import { isLocal } from '../harness/backend.js';
import { sampledTest, onBothClocks, test } from '../harness/both-clocks.js';
import { shippedOperator } from '../harness/index.js';
import { installPodGroups, VOLCANO } from '../harness/pod-groups.js';
import { kindOf } from '../harness/manifests.js';
import { restartScenarios } from '../usage/restart.scenarios.js';
import { holdScenarios } from './holds.scenarios.js';
import { nodeScenarios } from './node.scenarios.js';
import { podScenarios } from './pods.scenarios.js';
import { queueScenarios } from './queue.scenarios.js';
import {
  containing,
  EVERY_KIND,
  hangUp,
  including,
  only,
  sampledBy,
  WhyDriver,
  untilServed,
} from './why.fixture.js';

const config = (file) => `--config=${fileURLToPath(new URL(file, import.meta.url))}`;
// Over a hundred jobs stay, and an audit every 3 s would cost more than all the rest.
const LEADING = ['--leader-elect=true', '--audit-interval=10m'];
// With no annotation to read, the answer can only come from a fresh decision.
const SILENT = '--wait-report-delay=1h';

const WORLD = {
  operators: [isLocal ? { ...shippedOperator('queue'), servesApis: true } : 'queue', 'jobset'],
  crds: crds(),
  args: {
    queue: [...LEADING, SILENT, config('queue.yaml'), '--metrics-scrape-interval=0'],
    jobset: [...LEADING, SILENT],
  },
};

afterAll(hangUp);

onBothClocks(WORLD, (world) => {
  const run = async (name, args, as = name) =>
    (await world.install(shippedOperator(name), [...LEADING, ...args], as)).start();

  const stop = (...names) => Promise.all(names.map((name) => world.operator(name).kill('SIGTERM')));

  sampledTest.each(sampledBy('Job', 'JobSet', 'TFJob', 'RayJob'))(
    '%s: a PodGroup whose CRD is missing, and one that is not schedulable',
    async (_, frameworks) => {
      const driver = await WhyDriver.in(world);
      const share = `--namespace=${driver.namespace}`;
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
      await driver.submitEach([...ownGroup, ...frameworks.slice(ownGroup.length)]);
      await driver.waitFor({
        reason: 'CRDNotInstalled',
        message: containing('podgroups.scheduling.volcano.sh'),
      });

      await installPodGroups(world.client, VOLCANO);
      await untilServed(world, VOLCANO);
      await driver.waitFor({ reason: 'PodGroupNotFound' }, { jobs: driver.jobs.slice(0, 2) });
      await driver.submit({ metadata: { name: 'own' }, spec: { minMember: 1 } }, VOLCANO);
      await driver.waitFor({
        reason: 'PodGroupPending',
        message: containing('has not yet looked at'),
      });
      const conditions = [
        { type: 'Unschedulable', status: 'True', message: '1/1 tasks in gang unschedulable' },
      ];
      for (const { metadata } of (await world.client.list(VOLCANO, driver)).items)
        await world.client.patch(VOLCANO, metadata, { status: { phase: 'Inqueue', conditions } });
      await driver.waitFor({
        reason: 'PodGroupUnschedulable',
        message: containing('1/1 tasks in gang'),
      });

      for (const job of driver.jobs) await world.client.delete(kindOf(job), job.metadata);
      await stop('gang-training', 'gang-ray');
    },
    300_000,
  );

  describe('causes', () => {
    (world.isVirtual ? beforeEach : beforeAll)(async () => {
      const ray = [config('ray.yaml'), '--status-check-timeout=2h'];
      await Promise.all([run('training', []), run('ray', ray)]);
    });
    queueScenarios(world);
    podScenarios(world);
    nodeScenarios(world);
    holdScenarios(world);

    test.concurrent('a RayJob whose submitter dies, and whose dashboard then fails', async () => {
      const driver = await WhyDriver.in(world);
      const [job] = await driver.submitEach(only('RayJob'));
      await driver.until(job, ({ state, pods }) =>
        expect([state, pods.length]).toEqual(['running', 2]),
      );
      const { rayClusterName, jobId } = (await world.read(RayJob, job.metadata)).status;
      const head = world.dashboard.head(driver.namespace, rayClusterName);
      head.intercept(() => undefined);
      head.set(jobId, 'RUNNING');
      await driver.scriptPods(
        { runFor: '0s', exitCode: 9 },
        { 'batch.kubernetes.io/job-name': 'rayjob' },
      );
      await driver.waitFor({
        reason: 'PodFailed',
        message: containing('exit code 9'),
        holdsUp: [{ reason: 'Failed', object: { kind: 'Job' } }, { reason: 'SubmitterEnded' }],
      });

      head.intercept(() => ({ status: 503, body: 'overloaded' }));
      const [{ causes, timers }] = await driver.waitFor({
        reason: 'DashboardUnreachable',
        message: containing('it answers 503: overloaded'),
      });
      const at = new Date(Date.parse(causes[0].since) + 7_200_000)
        .toISOString()
        .replace('.000', '');
      expect(timers).toEqual([{ at, effect: containing('JobStatusCheckTimeoutExceeded') }]);
    });
  });

  researcherScenarios(world);
  restartScenarios(world);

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
    const driver = await WhyDriver.in(world);
    await driver.submitEach(EVERY_KIND, ({ kind }) => (kind === 'Job' ? { queue: 'main' } : {}));
    await driver.each(({ state, pods }, { kind }) =>
      kind === 'Job' ? expect(state).toBe('waiting') : expect(pods[0].phase).toBe('Running'),
    );
    // Three give their Leases up, and one leaves its own to run out.
    await Promise.all([stop('queue', 'training', 'ray'), world.operator('jobset').kill()]);
    await driver.each(({ causes, warnings }, { kind }) => {
      const message = containing(kind === 'JobSet' ? 'last renewed it' : 'gave it up');
      expect(causes[0]).toMatchObject({ reason: 'NoOperator', message, object: { kind: 'Lease' } });
      expect(warnings).not.toEqual(including('default settings'));
    });
  });
});
