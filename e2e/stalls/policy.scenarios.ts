import { expect } from '@jest/globals';
import { RayJob } from '@headway-k8s/api';
import { Node, Pod, timestamp } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { job, SLOW_TO_STOP } from '../harness/manifests.js';
import { containing, except, only, WhyDriver } from '../why/why.fixture.js';
import { asking, failureOf, LONG, StallDriver, STUCK } from './stalls.fixture.js';

const ONE_OF_EACH = only('JobSet', 'TFJob', 'RayJob', 'RayCluster');
const [jobSets] = only('JobSet');
const [tfJobs] = only('TFJob');
const onStatus = { subresource: 'status' };
const hasFailed = (words) => (seen) => expect(failureOf(seen)).toContain(words);

export function policyScenarios(world) {
  const whyIn = ({ namespace }) => new WhyDriver(world, namespace);

  test.concurrent(
    'Report only says what would have happened, with a series and a column',
    async () => {
      const team = await StallDriver.under(world, { 'stall-timeout': '2s' });
      const container = { resources: { limits: { 'nvidia.com/gpu': '2' } } };
      const stuck = await team.run(jobSets, { ...STUCK, container });
      const message = containing('under Recommended it would have been restarted (retry 1 of 1).');
      const { metadata } = await team.until(stuck, {
        wait: { reason: 'ImagePullFailed', message },
      });
      const pod = await team.podOf(stuck);

      const series = { namespace: team.namespace, name: 'jobset', reason: 'ImagePullFailed' };
      const operator = world.operator('jobset');
      expect(await operator.metric('headway_stalled_job_gpus', series)).toBe(2);
      // An earlier spell of the same wait counts towards the limit, but not in this series.
      await eventually(async () =>
        expect(await operator.metric('headway_stalled_job_seconds', series)).toBeGreaterThan(2),
      );
      expect(await operator.metric('headway_stall_actions_total', { action: 'Report' })).toBe(1);
      const table = await world.kubectl('get', 'jobset', 'jobset', '--namespace', team.namespace);
      expect(table).toMatch(/WAITING.*\n.*ImagePullFailed/);
      await whyIn(team).until(stuck, ({ causes }) =>
        expect(JSON.stringify(causes)).toEqual(message),
      );

      await team.script(stuck, { stuck: null });
      // Only the last fault stays, as evidence against its Node.
      await team.until(stuck, ({ metadata: { annotations } }) => {
        const [record, ...others] = Object.values(annotations);
        expect([Object.keys(JSON.parse(record)), others]).toEqual([
          ['version', 'uid', 'fault'],
          [],
        ]);
      });
      expect((await team.podOf(stuck)).metadata.uid).toBe(pod.metadata.uid);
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

  virtualTest.concurrent(
    'under the recommended rules an invalid image name ends a job, and a slow pull does not',
    async () => {
      const team = await StallDriver.under(world, { 'stall-action': 'Recommended' });
      const slow = await team.run(tfJobs, STUCK, 'slow');
      const jobs = await Promise.all(
        only('JobSet', 'TFJob', 'RayJob').map((one) =>
          team.run(one, { script: { stuck: 'InvalidImageName' } }),
        ),
      );
      for (const one of jobs) await team.until(one, hasFailed('failed it for InvalidImageName'));
      const { record, wait } = await team.until(slow, {
        wait: { message: containing('it will be') },
      });
      expect(wait.message).toContain(
        `restarted (retry 1 of 1) at ${timestamp(record.stall.since + 300_000)}.`,
      );
    },
    LONG,
  );

  virtualTest.concurrent(
    'a job that is retried goes on to succeed, and keeps what went wrong',
    async () => {
      const team = await StallDriver.under(world, {
        'stall-action': 'Retry',
        'stall-timeout': '15s',
      });
      await Promise.all(
        ONE_OF_EACH.map(async (framework) => {
          const one = await team.run(framework, STUCK);
          const first = await team.podOf(one, ({ spec }) => spec.nodeName);
          await team.until(one, { record: { retries: 1 } });
          const second = await team.podOf(
            one,
            ({ metadata, spec }) => spec.nodeName && metadata.uid !== first.metadata.uid,
          );
          expect(JSON.stringify(second.spec.affinity)).toContain(
            `"NotIn","values":["${first.spec.nodeName}"]`,
          );
          await team.script(one, { stuck: null });
          await team.podOf(one, ({ status }) => status.phase === 'Running');
          const { record } = await team.until(one, (seen) =>
            expect(seen.record.stall).toBeUndefined(),
          );
          expect(record).toMatchObject({
            retries: 1,
            action: { take: 'Retry' },
            evidence: { pod: expect.any(String) },
          });
          if (!framework.end) return;
          await framework.end(team, one, 0);
          await team.until(one, ({ status }) =>
            expect(JSON.stringify(status)).toMatch(/"(Completed|Succeeded|SUCCEEDED)"/),
          );
        }),
      );
    },
    LONG,
  );

  virtualTest.concurrent(
    'waiting in line and being suspended are not stalls',
    async () => {
      const team = await StallDriver.under(
        world,
        { 'stall-action': 'Fail', 'stall-timeout': '0s' },
        1,
      );
      await team.workloadOf(
        await team.submit(job('holder', { annotations: asking({ 'stall-action': 'Report' }) })),
        { Admitted: 'True/Admitted' },
      );
      const jobs = await Promise.all([
        ...ONE_OF_EACH.map((one) => team.run(one)),
        ...ONE_OF_EACH.map((one) =>
          team.run(
            one,
            { queue: null, job: one.suspension(true).spec },
            `held-${one.kind.toLowerCase()}`,
          ),
        ),
      ]);
      for (const one of jobs.slice(0, ONE_OF_EACH.length))
        await team.workloadOf(one, { QuotaReserved: 'False/Pending' });
      await consistently(async () => {
        for (const one of jobs) expect((await team.look(one)).record).toEqual({});
      }, 4000);
      expect(
        await world
          .operator('queue')
          .metric('headway_longest_wait_seconds', { kind: 'JobSet', reason: 'WaitingForQuota' }),
      ).toBeGreaterThan(3);
    },
    LONG,
  );

  virtualTest.concurrent(
    'a value that cannot be used is shown on the job, and one over the cap is cut to it',
    async () => {
      const team = await StallDriver.under(world, { 'stall-action': 'Explode' });
      const healthy = await team.run(tfJobs, {
        annotations: asking({ 'stall-timeout': '10 minutes' }),
      });
      const stuck = await team.run(jobSets, {
        ...STUCK,
        annotations: asking({ 'stall-timeout': '100h', 'stall-action': 'Fail' }),
      });
      const cluster = await team.run(only('RayCluster')[0], {
        annotations: asking({ 'progress-timeout': '1m' }),
      });

      const invalid = (words) => ({
        wait: { reason: 'InvalidStallPolicy', message: containing(words) },
      });
      await team.until(
        healthy,
        invalid('headway.dev/stall-timeout: "10 minutes" must be a duration'),
      );
      await team.until(healthy, invalid(`"Explode" on Namespace ${team.namespace} must be one of`));
      await team.until(cluster, invalid('headway.dev/progress-timeout: "1m" is not used, as Ray'));
      await team.until(stuck, ({ wait, record }) => {
        expect(wait.message).toContain(`failed at ${timestamp(record.stall.since + 7_200_000)}.`);
        expect(wait.message).toContain('"100h" is over the cap of 2h');
      });
      const { since } = (await team.look(stuck)).record.stall;
      const timer = { at: timestamp(since + 7_200_000), effect: 'the stall policy will fail it' };
      await whyIn(team).until(stuck, ({ timers }) => expect(timers).toEqual([timer]));

      await team.annotate({ 'stall-action': 'Report' });
      await team.edit(healthy, { metadata: { annotations: asking({ 'stall-timeout': '10m' }) } });
      await team.until(healthy, { wait: undefined });
    },
    LONG,
  );

  virtualTest.concurrent(
    'a job whose Pods are all silent is stalled, and only if it asks',
    async () => {
      const team = await StallDriver.under(world, { 'stall-action': 'Fail' }, 10);
      const annotations = asking({ 'progress-timeout': '3s' });
      const [quiet, ...jobs] = await Promise.all([
        team.run(tfJobs, {}, 'unasked'),
        ...only('Job', 'JobSet', 'TFJob', 'RayJob').map((one) => team.run(one, { annotations })),
      ]);
      for (const one of jobs)
        await team.until(one, hasFailed('for NoProgress: No Pod has logged a line since'));
      expect(await team.look(quiet)).toMatchObject({ record: {}, wait: undefined });
      expect((await team.read(jobs.find(({ kind }) => kind === RayJob.kind))).status.reason).toBe(
        'Stalled',
      );
    },
    LONG,
  );

  virtualTest.concurrent(
    'the first Pod to fail is kept as evidence, for every kind that can fail',
    async () => {
      const team = await StallDriver.under(world, {}, 20);
      const driver = whyIn(team);
      await Promise.all(
        except('RayCluster', 'RayService').map(async (framework) => {
          const cleans = framework.suspendField.includes('runPolicy')
            ? { runPolicy: { cleanPodPolicy: 'All' } }
            : {};
          const one = await team.run(framework, { job: cleans });
          const pod = await team.podOf(one, ({ status }) => status.phase === 'Running');
          await framework.end(team, one, 7);
          await team.until(one, (seen) => expect(failureOf(seen)).toBeDefined());
          await driver.until(one, ({ evidence }) =>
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
      const team = await StallDriver.under(world, {}, 4);
      const name = team.namespace;
      const taint = { key: 'own', value: name, effect: 'NoSchedule' };
      await world.cluster.addNode({ name, labels: { pool: 'reserved' }, taints: [taint] });
      const spec = {
        nodeSelector: { 'kubernetes.io/hostname': name },
        tolerations: [taint],
        terminationGracePeriodSeconds: 1,
      };
      const jobs = await Promise.all(
        only('Job', 'JobSet', 'TFJob', 'RayCluster').map((one) =>
          team.run(one, { script: SLOW_TO_STOP.script, spec }),
        ),
      );
      for (const one of jobs) await team.podOf(one, ({ status }) => status.phase === 'Running');
      const next = await team.submit(job('next', { cpu: '4' }));

      await world.cluster.loseNode(name);
      for (const one of jobs) await team.setActive(one, false);
      const terminating = async () =>
        expect(
          (await team.livePods()).filter(({ metadata }) => metadata.deletionTimestamp),
        ).toHaveLength(4);
      await patiently(terminating);
      // While its Node still counts as ready, a Pod may be running.
      await consistently(terminating, 3000);

      const conditions = [
        { type: 'Ready', status: 'Unknown', lastTransitionTime: timestamp(Date.now()) },
      ];
      await world.client.patch(Node, { name }, { status: { conditions } }, onStatus);
      await patiently(() => team.workloadOf(next, { Admitted: 'True/Admitted' }));
      const { items } = await world.client.list(Pod, { namespace: name });
      expect(items.filter((pod) => pod.spec.nodeName === name)).toEqual([]);
      expect((await world.eventsOf(jobs[1])).map(({ reason }) => reason)).toContain(
        'ForceDeletedPod',
      );
    },
    LONG,
  );
}
