import { expect, test } from '@jest/globals';
import { RayJob } from '@headway-k8s/api';
import { Node, Pod, timestamp } from '@headway-k8s/core';
import { consistently, eventually } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { job, SLOW_TO_STOP } from '../queue/jobs.fixture.js';
import { containing, except, only, Scene } from '../why/why.fixture.js';
import { asking, failureOf, LONG, siteIn, STUCK } from './stalls.fixture.js';

const ONE_OF_EACH = only('JobSet', 'TFJob', 'RayJob', 'RayCluster');
const [jobSets] = only('JobSet');
const [tfJobs] = only('TFJob');
const onStatus = { subresource: 'status' };
const hasFailed = (words) => (seen) => expect(failureOf(seen)).toContain(words);

export function policyScenarios(world) {
  const sceneOf = async ({ namespace }) => Object.assign(await Scene.in(world), { namespace });

  test.concurrent(
    'Report only says what would have happened, with a series and a column',
    async () => {
      const site = await siteIn(world, { 'stall-timeout': '2s' });
      const container = { resources: { limits: { 'nvidia.com/gpu': '2' } } };
      const stuck = await site.run(jobSets, { ...STUCK, container });
      const message = containing('under Recommended it would have been restarted (retry 1 of 1).');
      const { metadata } = await site.until(stuck, {
        wait: { reason: 'ImagePullFailed', message },
      });
      const pod = await site.podOf(stuck);

      const series = { namespace: site.namespace, name: 'jobset', reason: 'ImagePullFailed' };
      const operator = world.operator('jobset');
      expect(await operator.metric('headway_stalled_job_gpus', series)).toBe(2);
      // An earlier spell of the same wait counts towards the limit, but not in this series.
      await eventually(async () =>
        expect(await operator.metric('headway_stalled_job_seconds', series)).toBeGreaterThan(2),
      );
      expect(await operator.metric('headway_stall_actions_total', { action: 'Report' })).toBe(1);
      const table = await world.kubectl('get', 'jobset', 'jobset', '--namespace', site.namespace);
      expect(table).toMatch(/WAITING.*\n.*ImagePullFailed/);
      await (
        await sceneOf(site)
      ).until(stuck, ({ causes }) => expect(JSON.stringify(causes)).toEqual(message));

      await site.script(stuck, { stuck: null });
      await site.until(stuck, (seen) => expect(seen.metadata.annotations ?? {}).toEqual({}));
      expect((await site.podOf(stuck)).metadata.uid).toBe(pod.metadata.uid);
      expect(await operator.metric('headway_stalled_job_gpus', series)).toBe(0);
      const lines = operator
        .log()
        .split('\n')
        .filter((line) => line.includes(metadata.uid));
      expect(lines.filter((line) => line.includes('ImagePullFailed'))).toEqual([
        containing('waiting: Pod'),
        containing('wait ended'),
      ]);
    },
    LONG,
  );

  test.concurrent(
    'under the recommended rules an invalid image name ends a job, and a slow pull does not',
    async () => {
      const site = await siteIn(world, { 'stall-action': 'Recommended' });
      const slow = await site.run(tfJobs, STUCK, 'slow');
      const jobs = await Promise.all(
        only('JobSet', 'TFJob', 'RayJob').map((one) =>
          site.run(one, { script: { stuck: 'InvalidImageName' } }),
        ),
      );
      for (const one of jobs) await site.until(one, hasFailed('failed it for InvalidImageName'));
      const { record, wait } = await site.until(slow, {
        wait: { message: containing('it will be') },
      });
      expect(wait.message).toContain(
        `restarted (retry 1 of 1) at ${timestamp(record.stall.since + 300_000)}.`,
      );
    },
    LONG,
  );

  test.concurrent(
    'a job that is retried goes on to succeed, and keeps what went wrong',
    async () => {
      const site = await siteIn(world, { 'stall-action': 'Retry', 'stall-timeout': '15s' });
      await Promise.all(
        ONE_OF_EACH.map(async (framework) => {
          const one = await site.run(framework, STUCK);
          const first = await site.podOf(one, ({ spec }) => spec.nodeName);
          await site.until(one, { record: { retries: 1 } });
          const second = await site.podOf(
            one,
            ({ metadata, spec }) => spec.nodeName && metadata.uid !== first.metadata.uid,
          );
          expect(JSON.stringify(second.spec.affinity)).toContain(
            `"NotIn","values":["${first.spec.nodeName}"]`,
          );
          await site.script(one, { stuck: null });
          await site.podOf(one, ({ status }) => status.phase === 'Running');
          const { record } = await site.until(one, (seen) =>
            expect(seen.record.stall).toBeUndefined(),
          );
          expect(record).toMatchObject({
            retries: 1,
            action: { take: 'Retry' },
            evidence: { pod: expect.any(String) },
          });
          if (!framework.end) return;
          await framework.end(site, one, 0);
          await site.until(one, ({ status }) =>
            expect(JSON.stringify(status)).toMatch(/"(Completed|Succeeded|SUCCEEDED)"/),
          );
        }),
      );
    },
    LONG,
  );

  test.concurrent(
    'waiting in line and being suspended are not stalls',
    async () => {
      const site = await siteIn(world, { 'stall-action': 'Fail', 'stall-timeout': '0s' }, 1);
      await site.workloadOf(
        await site.submit(job('holder', { annotations: asking({ 'stall-action': 'Report' }) })),
        { Admitted: 'True/Admitted' },
      );
      const jobs = await Promise.all([
        ...ONE_OF_EACH.map((one) => site.run(one)),
        ...ONE_OF_EACH.map((one) =>
          site.run(
            one,
            { queue: null, job: one.suspension(true).spec },
            `held-${one.kind.toLowerCase()}`,
          ),
        ),
      ]);
      for (const one of jobs.slice(0, ONE_OF_EACH.length))
        await site.workloadOf(one, { QuotaReserved: 'False/Pending' });
      await consistently(async () => {
        for (const one of jobs) expect((await site.look(one)).record).toEqual({});
      }, 4000);
      expect(
        await world
          .operator('queue')
          .metric('headway_longest_wait_seconds', { kind: 'JobSet', reason: 'WaitingForQuota' }),
      ).toBeGreaterThan(3);
    },
    LONG,
  );

  test.concurrent(
    'a value that cannot be used is shown on the job, and one over the cap is cut to it',
    async () => {
      const site = await siteIn(world, { 'stall-action': 'Explode' });
      const healthy = await site.run(tfJobs, {
        annotations: asking({ 'stall-timeout': '10 minutes' }),
      });
      const stuck = await site.run(jobSets, {
        ...STUCK,
        annotations: asking({ 'stall-timeout': '100h', 'stall-action': 'Fail' }),
      });
      const cluster = await site.run(only('RayCluster')[0], {
        annotations: asking({ 'progress-timeout': '1m' }),
      });

      const invalid = (words) => ({
        wait: { reason: 'InvalidStallPolicy', message: containing(words) },
      });
      await site.until(
        healthy,
        invalid('headway.dev/stall-timeout: "10 minutes" must be a duration'),
      );
      await site.until(healthy, invalid(`"Explode" on Namespace ${site.namespace} must be one of`));
      await site.until(cluster, invalid('headway.dev/progress-timeout: "1m" is not used, as Ray'));
      await site.until(stuck, ({ wait, record }) => {
        expect(wait.message).toContain(`failed at ${timestamp(record.stall.since + 7_200_000)}.`);
        expect(wait.message).toContain('"100h" is over the cap of 2h');
      });
      const { since } = (await site.look(stuck)).record.stall;
      const timer = { at: timestamp(since + 7_200_000), effect: 'the stall policy will fail it' };
      await (await sceneOf(site)).until(stuck, ({ timers }) => expect(timers).toEqual([timer]));

      await site.annotate({ 'stall-action': 'Report' });
      await site.edit(healthy, { metadata: { annotations: asking({ 'stall-timeout': '10m' }) } });
      await site.until(healthy, { wait: undefined });
    },
    LONG,
  );

  test.concurrent(
    'a job whose Pods are all silent is stalled, and only if it asks',
    async () => {
      const site = await siteIn(world, { 'stall-action': 'Fail' }, 10);
      const annotations = asking({ 'progress-timeout': '3s' });
      const [quiet, ...jobs] = await Promise.all([
        site.run(tfJobs, {}, 'unasked'),
        ...only('Job', 'JobSet', 'TFJob', 'RayJob').map((one) => site.run(one, { annotations })),
      ]);
      for (const one of jobs)
        await site.until(one, hasFailed('for NoProgress: No Pod has logged a line since'));
      expect(await site.look(quiet)).toMatchObject({ record: {}, wait: undefined });
      expect((await site.read(jobs.find(({ kind }) => kind === RayJob.kind))).status.reason).toBe(
        'Stalled',
      );
    },
    LONG,
  );

  test.concurrent(
    'the first Pod to fail is kept as evidence, for every kind that can fail',
    async () => {
      const site = await siteIn(world, {}, 20);
      const scene = await sceneOf(site);
      await Promise.all(
        except('RayCluster').map(async (framework) => {
          const cleans = framework.suspendField.includes('runPolicy')
            ? { runPolicy: { cleanPodPolicy: 'All' } }
            : {};
          const one = await site.run(framework, { job: cleans });
          const pod = await site.podOf(one, ({ status }) => status.phase === 'Running');
          await framework.end(site, one, 7);
          await site.until(one, (seen) => expect(failureOf(seen)).toBeDefined());
          await scene.until(one, ({ evidence }) =>
            expect(evidence).toMatchObject({
              pod: one.kind === 'RayJob' ? containing('rayjob-') : pod.metadata.name,
              node: containing('reserved'),
              exitCode: 7,
            }),
          );
        }),
      );
    },
    LONG,
  );

  test.concurrent(
    'Pods that are stuck terminating on a lost Node are forced, and their quota is freed',
    async () => {
      const site = await siteIn(world, {}, 4);
      const name = site.namespace;
      const taint = { key: 'own', value: name, effect: 'NoSchedule' };
      await world.cluster.addNode({ name, labels: { pool: 'reserved' }, taints: [taint] });
      const spec = {
        nodeSelector: { 'kubernetes.io/hostname': name },
        tolerations: [taint],
        terminationGracePeriodSeconds: 1,
      };
      const jobs = await Promise.all(
        only('Job', 'JobSet', 'TFJob', 'RayCluster').map((one) =>
          site.run(one, { script: SLOW_TO_STOP.script, spec }),
        ),
      );
      for (const one of jobs) await site.podOf(one, ({ status }) => status.phase === 'Running');
      const next = await site.submit(job('next', { cpu: '4' }));

      await world.cluster.loseNode(name);
      for (const one of jobs) await site.setActive(one, false);
      const terminating = async () =>
        expect(
          (await site.livePods()).filter(({ metadata }) => metadata.deletionTimestamp),
        ).toHaveLength(4);
      await patiently(terminating);
      // While its Node still counts as ready, a Pod may be running.
      await consistently(terminating, 3000);

      const conditions = [
        { type: 'Ready', status: 'Unknown', lastTransitionTime: timestamp(Date.now()) },
      ];
      await world.client.patch(Node, { name }, { status: { conditions } }, onStatus);
      await patiently(() => site.workloadOf(next, { Admitted: 'True/Admitted' }));
      const { items } = await world.client.list(Pod, { namespace: name });
      expect(items.filter((pod) => pod.spec.nodeName === name)).toEqual([]);
      expect((await world.eventsOf(jobs[1])).map(({ reason }) => reason)).toContain(
        'ForceDeletedPod',
      );
    },
    LONG,
  );
}
