// Each action, for every kind, in a queue and outside one.
import { expect, test } from '@jest/globals';
import { Workload } from '@headway-k8s/api';
import { consistently } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { job } from '../queue/jobs.fixture.js';
import { containing, EVERY_KIND, except, Scene } from '../why/why.fixture.js';
import { failureOf, LONG, siteIn, STUCK } from './stalls.fixture.js';

/** One CPU for each, and half for the RayJob's submitter. */
const QUOTA = String(EVERY_KIND.length + 0.5);
const PLACES = [
  ['in a queue', EVERY_KIND, QUOTA],
  // Outside a queue, no operator of ours looks after a plain Job.
  ['outside a queue', except('Job'), undefined],
];
const frameworkOf = ({ kind }) => EVERY_KIND.find((one) => one.kind === kind);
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
    const site = await siteIn(world, {}, cpus);
    const jobs = await Promise.all(
      frameworks.map((one) =>
        site.run(one, { ...STUCK, job: keeping(one, cpus || action === 'Suspend') }),
      ),
    );
    const pods = [];
    for (const one of jobs) {
      await site.until(one, { record: { stall: { reason: 'ImagePullFailed' } } });
      pods.push(await site.podOf(one));
    }
    const next = cpus && (await site.submit(job('next', { cpu: cpus })));
    if (next) await site.workloadOf(next, { QuotaReserved: 'False/Pending' });
    await site.annotate({ 'stall-action': action, 'stall-timeout': timeout });

    const areFreed = async () => {
      await patiently(async () => {
        const left = (await site.livePods()).map(({ metadata }) => metadata.name);
        expect(left).toEqual(next ? [expect.stringMatching(/^next-/)] : []);
      });
      if (next) await site.workloadOf(next, { Admitted: 'True/Admitted' });
    };
    return { site, jobs, pods, next, areFreed };
  }

  function hasEnded(seen, words) {
    if (seen.kind !== 'RayCluster') return expect(failureOf(seen)).toContain(words);
    expect(seen.spec.suspend).toBe(true);
    expect(seen.record.action.message).toContain('its kind has no failed state');
  }

  test.concurrent.each(PLACES)(
    'Fail ends every kind %s with its cause, and frees its Pods and quota',
    async (_, frameworks, cpus) => {
      const { site, jobs, pods, areFreed } = await stall(frameworks, cpus, 'Fail');
      const cause = 'The stall policy failed it after 2s of ImagePullFailed: ';
      for (const one of jobs) await site.until(one, (seen) => hasEnded(seen, cause));
      await areFreed();

      const scene = Object.assign(await Scene.in(world), { namespace: site.namespace });
      for (const [index, one] of jobs.entries()) {
        const { metadata, spec } = pods[index];
        const evidence = { pod: metadata.name, node: spec.nodeName, reason: 'ImagePullBackOff' };
        await scene.until(one, (report) => expect(report.evidence).toMatchObject(evidence));
        const told = (await world.eventsOf(one)).filter(({ reason }) => reason === 'Stalled');
        expect(told.map(({ message }) => message)).toContainEqual(containing('cannot pull'));
      }
      const { text } = await scene.why(jobs[1], { output: undefined });
      expect(text).toMatch(new RegExp(`evidence .*Pod ${pods[1].metadata.name}, on Node`));
    },
    LONG,
  );

  test.concurrent.each(PLACES)(
    'Suspend parks every kind %s until a person resumes it',
    async (_, frameworks, cpus) => {
      const { site, jobs, next, areFreed } = await stall(frameworks, cpus, 'Suspend');
      const isParked = (seen) => {
        expect(frameworkOf(seen).isSuspended(seen)).toBe(true);
        expect(seen.record.action).toEqual({
          take: 'Suspend',
          reason: 'ImagePullFailed',
          at: expect.any(Number),
          message: containing('suspended it after 2s'),
        });
      };
      for (const one of jobs) await site.until(one, isParked);
      await areFreed();

      // With room for them again, the queue still leaves them be.
      if (next) await site.remove(next);
      await patiently(async () => expect(await site.livePods()).toEqual([]));
      await consistently(async () => expect(await site.livePods()).toEqual([]));

      await site.annotate({ 'stall-timeout': '1h' });
      for (const one of jobs) {
        if (!cpus) await site.edit(one, frameworkOf(one).suspension(false));
        else
          await world.client.patch(Workload, (await site.workloadOf(one)).metadata, {
            spec: { active: true },
          });
      }
      for (const one of jobs) {
        await site.podOf(one);
        await site.until(one, { record: { action: { take: 'Suspend', resumed: true } } });
      }
      await Promise.all(jobs.map(site.remove));
    },
    LONG,
  );

  test.concurrent.each(PLACES)(
    'Retry restarts every kind %s away from the Node at fault, and then fails it',
    async (_, frameworks, cpus) => {
      const { site, jobs, pods, areFreed } = await stall(frameworks, cpus, 'Retry', '6s');
      await Promise.all(
        jobs.map(async (one, index) => {
          if (one.kind === 'Job')
            return site.until(one, (seen) => hasEnded(seen, '(it cannot be restarted)'));
          const { spec, metadata } = pods[index];
          const { record } = await site.until(one, (seen) => hasEnded(seen, '(no retry is left)'));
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
