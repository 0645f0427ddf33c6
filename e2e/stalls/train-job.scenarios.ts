import { expect } from '@jest/globals';
import { PersistentVolumeClaim } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import { virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { startTrainJob } from '../training/train-job.fixture.js';
import { WITH_CLAIM } from '../training/train-job.scenarios.js';
import { StallDriver, STUCK } from './stalls.fixture.js';

export function trainJobScenarios(world) {
  async function stall(action, options = STUCK, cpus = undefined) {
    const asked = { 'stall-action': action, 'stall-timeout': '5s' };
    const team = await StallDriver.under(world, asked, cpus);
    const train = await startTrainJob(team, { queue: cpus && 'main', ...options });
    return { team, ...train };
  }

  virtualTest.each([undefined, 1])(
    'is suspended, and its JobSet takes no action of its own (quota %s)',
    async (cpus) => {
      const { team, job, has, hasNoPods, jobSet } = await stall('Suspend', STUCK, cpus);
      await team.until(job, { record: { action: { take: 'Suspend', reason: 'ImagePullFailed' } } });
      await has({ Suspended: 'True/Suspended' });
      await hasNoPods();
      await consistently(hasNoPods, 10_000);
      expect(stallRecordOf(await jobSet()).action).toBeUndefined();
    },
  );

  virtualTest('is failed, which stops its Pods and keeps its claims and the log', async () => {
    const spec = { restartPolicy: 'OnFailure' };
    const crashing = { ...WITH_CLAIM, spec, script: { readyAfter: '1h' } };
    const annotations = { 'headway.dev/stall-timeout': '5s' };
    const { team, job, has, hasNoPods } = await stall('Fail', { ...crashing, annotations });
    await eventually(() => has({ Failed: 'True/Stalled' }), 3_600_000);
    await hasNoPods();
    expect(await team.list(PersistentVolumeClaim)).toHaveLength(1);
    const kept = { 'stall.headway.dev/kept-for': job.metadata.uid };
    expect((await team.pods()).map(({ metadata }) => metadata.labels)).toMatchObject([kept]);
  });

  virtualTest.each([
    ['on a new JobSet', {}, false],
    ['in its JobSet, if that has claims', WITH_CLAIM, true],
  ])('is retried %s', async (_, options, isSame) => {
    const { team, job, jobSet } = await stall('Retry', { ...STUCK, ...options });
    const first = await team.podOf(job);
    const before = await jobSet();
    await team.until(job, { record: { retries: 1 } });
    await team.podOf(job, ({ metadata }) => metadata.uid !== first.metadata.uid);
    expect((await jobSet()).metadata.uid === before.metadata.uid).toBe(isSame);
  });
}
