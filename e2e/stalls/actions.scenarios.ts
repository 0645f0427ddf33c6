// Each action, for every kind, in a queue and outside one.
import { expect } from '@jest/globals';
import { Workload } from '@headway-k8s/api';
import { sampledTest } from '../harness/both-clocks.js';
import { consistently } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { job } from '../harness/manifests.js';
import { kindNameOf } from '../harness/kinds.js';
import { containing, EVERY_KIND, except, only, WhyDriver } from '../why/why.fixture.js';
import { failureOf, LONG, StallDriver, STUCK } from './stalls.fixture.js';

/** The quota is one CPU for each, and half for a RayJob's submitter. */
const inQueue = (frameworks) => [frameworks, String(frameworks.length + 0.5)];
const PLACES = [
  ['every kind in a queue', ...inQueue(EVERY_KIND)],
  // Outside a queue, no operator of ours looks after a plain Job.
  ['every kind outside a queue', except('Job'), undefined],
];
/** The first row of a table is the one that meets a real API server. */
const alsoFor = (...kinds) => [[kinds.join(', '), ...inQueue(only(...kinds))], ...PLACES];
const frameworkOf = (job) => EVERY_KIND.find(({ kind }) => kind === kindNameOf(job));
/** What would keep a failed job's Pods, were it not for the policy. */
const keeping = ({ kind, suspendField }, mustSuspend) =>
  suspendField.includes('runPolicy')
    ? { runPolicy: { cleanPodPolicy: 'None' } }
    : kind === 'RayJob' && !mustSuspend
      ? { shutdownAfterJobFinishes: false }
      : {};

export function actionScenarios(world) {
  /** Stalls one job of each kind, with a job behind them that needs all their quota, and then asks for an action. */
  async function stall(frameworks, cpus, action, timeout = '2s') {
    const team = await StallDriver.under(world, {}, cpus);
    const jobs = await Promise.all(
      frameworks.map((one) =>
        team.run(one, { ...STUCK, job: keeping(one, cpus || action === 'Suspend') }),
      ),
    );
    const pods = [];
    for (const one of jobs) {
      await team.until(one, { record: { stall: { reason: 'ImagePullFailed' } } });
      pods.push(await team.podOf(one));
    }
    const next = cpus && (await team.submit(job('next', { cpu: cpus })));
    if (next) await team.workloadOf(next, { QuotaReserved: 'False/Pending' });
    await team.annotate({ 'stall-action': action, 'stall-timeout': timeout });

    const areFreed = async () => {
      await patiently(async () => {
        const left = (await team.livePods()).map(({ metadata }) => metadata.name);
        expect(left).toEqual(next ? [expect.stringMatching(/^next-/)] : []);
      });
      if (next) await team.workloadOf(next, { Admitted: 'True/Admitted' });
    };
    return { team, jobs, pods, next, areFreed };
  }

  function hasEnded(seen, words) {
    if (!['RayCluster', 'RayService'].includes(seen.kind))
      return expect(failureOf(seen)).toContain(words);
    expect(seen.spec.suspend).toBe(true);
    expect(seen.record.action.message).toContain('its kind has no failed state');
  }

  sampledTest.concurrent.each(alsoFor('Job', 'JobSet', 'TFJob', 'RayCluster', 'RayJob'))(
    'Fail ends %s with its cause, and frees its Pods and quota',
    async (_, frameworks, cpus) => {
      const { team, jobs, pods, areFreed } = await stall(frameworks, cpus, 'Fail');
      const cause = 'The stall policy failed it after 2s of ImagePullFailed: ';
      for (const one of jobs) await team.until(one, (seen) => hasEnded(seen, cause));
      await areFreed();

      const driver = new WhyDriver(world, team.namespace);
      for (const [index, one] of jobs.entries()) {
        const { metadata, spec } = pods[index];
        const evidence = { pod: metadata.name, node: spec.nodeName, reason: 'ImagePullBackOff' };
        await driver.until(one, (report) => expect(report.evidence).toMatchObject(evidence));
        const told = (await world.eventsOf(one)).filter(({ reason }) => reason === 'Stalled');
        expect(told.map(({ message }) => message)).toContainEqual(containing('cannot pull'));
      }
      const text = await driver.rendered(jobs[1]);
      expect(text).toMatch(new RegExp(`evidence .*Pod ${pods[1].metadata.name}, on Node`));
    },
    LONG,
  );

  sampledTest.concurrent.each(alsoFor('TFJob', 'RayJob'))(
    'Suspend parks %s until a person resumes it',
    async (_, frameworks, cpus) => {
      const { team, jobs, next, areFreed } = await stall(frameworks, cpus, 'Suspend');
      const isParked = (seen) => {
        expect(frameworkOf(seen).isSuspended(seen)).toBe(true);
        expect(seen.record.action).toEqual({
          take: 'Suspend',
          reason: 'ImagePullFailed',
          at: expect.any(Number),
          message: containing('suspended it after 2s'),
        });
      };
      for (const one of jobs) await team.until(one, isParked);
      await areFreed();

      // With room for them again, the queue still leaves them be.
      if (next) await team.remove(next);
      await patiently(async () => expect(await team.livePods()).toEqual([]));
      await consistently(async () => expect(await team.livePods()).toEqual([]));

      await team.annotate({ 'stall-timeout': '1h' });
      for (const one of jobs) {
        if (!cpus) await team.edit(one, frameworkOf(one).suspension(false));
        else
          await world.client.patch(Workload, (await team.workloadOf(one)).metadata, {
            spec: { active: true },
          });
      }
      for (const one of jobs) {
        await team.podOf(one);
        await team.until(one, { record: { action: { take: 'Suspend', resumed: true } } });
      }
      await Promise.all(jobs.map((one) => team.remove(one)));
    },
    LONG,
  );

  sampledTest.concurrent.each(alsoFor('JobSet', 'TFJob', 'RayJob'))(
    'Retry restarts %s away from the Node at fault, and then fails it',
    async (_, frameworks, cpus) => {
      const { team, jobs, pods, areFreed } = await stall(frameworks, cpus, 'Retry', '6s');
      await Promise.all(
        jobs.map(async (one, index) => {
          if (one.kind === 'Job')
            return team.until(one, (seen) => hasEnded(seen, '(it cannot be restarted)'));
          const { spec, metadata } = pods[index];
          const { record } = await team.until(one, (seen) => hasEnded(seen, '(no retry is left)'));
          // The evidence is of the second try.
          expect(record).not.toMatchObject({ evidence: { podUid: metadata.uid } });
          expect(record.evidence.node).toEqual(expect.not.stringMatching(`^${spec.nodeName}$`));
          const told = (await world.eventsOf(one)).map(({ message }) => message);
          expect(told).toContainEqual(containing('(retry 1 of 1)'));
        }),
      );
      await areFreed();
    },
    LONG,
  );
}
