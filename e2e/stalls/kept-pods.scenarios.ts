// An action stops the Pod at fault and keeps it, so that its log can still be read.
import { expect } from '@jest/globals';
import { KEPT_FOR } from '@headway-k8s/core/internal';
import { sampledTest, virtualTest } from '../harness/both-clocks.js';
import { consistently } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { EVERY_KIND, except, only } from '../why/why.fixture.js';
import { asking, failureOf, LONG, StallDriver } from './stalls.fixture.js';

const SILENT = { annotations: asking({ 'progress-timeout': '3s' }) };
const UNREADY = {
  script: { readyAfter: 'forever' },
  annotations: asking({ 'stall-timeout': '2s' }),
};
/** These cannot be failed, and their output is in no log, so their silence cannot be seen. */
const isEndless = ({ kind }) => ['RayCluster', 'RayService'].includes(kind);
const hanging = (framework) => (isEndless(framework) ? UNREADY : SILENT);

const keptFor = async (team, { metadata }) =>
  (await team.pods()).filter((pod) => pod.metadata.labels[KEPT_FOR] === metadata.uid);

const untilKept = (team, job) =>
  patiently(async () => {
    const pods = await keptFor(team, job);
    const { kind, metadata } = job;
    expect(pods).toMatchObject([
      {
        metadata: { ownerReferences: [{ kind, uid: metadata.uid }] },
        status: { phase: 'Failed', reason: 'DeadlineExceeded' },
      },
    ]);
    return pods[0];
  }, 180_000);

export function keptPodScenarios(world) {
  sampledTest.concurrent.each([
    ['Fail', 'Job, JobSet, TFJob and RayJob', only('Job', 'JobSet', 'TFJob', 'RayJob')],
    ['Fail', 'every kind', EVERY_KIND],
    ['Suspend', 'every kind', EVERY_KIND],
  ])(
    '%s keeps one stopped Pod of %s, until the job goes',
    async (action, _, frameworks) => {
      const team = await StallDriver.under(world, { 'stall-action': action }, 20);
      const jobs = await Promise.all(frameworks.map((one) => team.run(one, hanging(one))));
      for (const one of jobs) await untilKept(team, one);
      await patiently(async () => expect(await team.livePods()).toEqual([]));
      for (const one of jobs) {
        await untilKept(team, one);
        const failure = failureOf(await team.read(one));
        if (action === 'Suspend' || isEndless(one)) expect(failure).toBeUndefined();
        else expect(failure).toContain('The stall policy failed it');
        await team.remove(one);
      }
      await patiently(async () => expect(await team.pods()).toEqual([]));
    },
    LONG,
  );

  virtualTest.concurrent(
    'a retry makes no Pod while the one that it keeps still runs',
    async () => {
      const team = await StallDriver.under(world, { 'stall-action': 'Retry' });
      const slow = { script: { stopAfter: '20s' } };
      const job = await team.run(only('JobSet')[0], { ...SILENT, ...slow });
      await team.until(job, { wait: { reason: 'KeptPodStopping' } });
      await team.edit(job, { metadata: { annotations: asking({ 'progress-timeout': '0' }) } });
      const kept = await untilKept(team, job);
      const { metadata } = await team.podOf(job, ({ status }) => status.phase === 'Running');
      const { finishedAt } = kept.status.containerStatuses[0].state.terminated;
      expect(Date.parse(metadata.creationTimestamp)).toBeGreaterThanOrEqual(Date.parse(finishedAt));
      await team.until(job, { wait: undefined, record: { retries: 1 } });
      await consistently(() => untilKept(team, job));
    },
    LONG,
  );

  virtualTest.concurrent(
    'a job that is resumed runs again, also if it needs the name of the Pod that was kept',
    async () => {
      const team = await StallDriver.under(world, { 'stall-action': 'Suspend' });
      for (const framework of except('Job', 'RayCluster', 'RayService')) {
        const job = await team.run(framework, SILENT);
        const { metadata } = await untilKept(team, job);
        await team.edit(job, {
          metadata: { annotations: asking({ 'progress-timeout': '0' }) },
          ...framework.suspension(false),
        });
        await team.podOf(job, ({ status }) => status.phase === 'Running');
        await team.until(job, { wait: undefined });
        expect(await keptFor(team, job)).toHaveLength(metadata.generateName ? 1 : 0);
      }
    },
    LONG,
  );
}
