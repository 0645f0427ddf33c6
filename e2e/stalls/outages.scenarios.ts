// These restart operators, so they take turns.
import { expect, test } from '@jest/globals';
import { defineKind } from '@headway-k8s/core';
import { consistently, imposeQuota } from '../harness/index.js';
import { containing, only } from '../why/why.fixture.js';
import { asking, failureOf, LONG, queueConfig, siteIn, STUCK } from './stalls.fixture.js';

const ClusterRole = defineKind({
  group: 'rbac.authorization.k8s.io',
  version: 'v1',
  namespaced: false,
  kind: 'ClusterRole',
  plural: 'clusterroles',
});
const [tfJobs] = only('TFJob');

export function outageScenarios(world) {
  test(
    'stall time survives a restart of the operator, whatever the stall',
    async () => {
      const site = await siteIn(world, { 'stall-action': 'Fail', 'stall-timeout': '1h' }, 10);
      const stuck = await site.run(tfJobs, STUCK, 'stuck');
      const silent = await site.run(
        tfJobs,
        { annotations: asking({ 'progress-timeout': '2s' }) },
        'silent',
      );
      await Promise.all([site.podOf(stuck), site.podOf(silent)]);
      await imposeQuota(world.client, site.namespace, { pods: '2' });
      const refused = await site.run(tfJobs, {}, 'refused');

      const jobs = { ImagePullFailed: stuck, NoProgress: silent, FailedCreatePod: refused };
      const stalls = async () =>
        Promise.all(Object.values(jobs).map(async (one) => (await site.look(one)).record.stall));
      for (const [reason, one] of Object.entries(jobs))
        await site.until(one, {
          record: { stall: { reason } },
          wait: { reason, message: containing('it will be failed at') },
        });
      const before = await stalls();
      await world.operator('training').restart();
      await consistently(async () => expect(await stalls()).toEqual(before), 4000);

      await site.annotate({ 'stall-timeout': '4s' });
      for (const [reason, one] of Object.entries(jobs))
        await site.until(one, (seen) => expect(failureOf(seen)).toContain(`after 4s of ${reason}`));
    },
    LONG,
  );

  test(
    'a log that cannot be read is never taken for silence',
    async () => {
      const name = { name: 'headway-training-operator' };
      const { rules } = await world.read(ClusterRole, name);
      const without = rules.filter(({ resources }) => !resources.includes('pods/log'));
      expect(without).toHaveLength(rules.length - 1);
      await world.client.patch(ClusterRole, name, { rules: without });

      const site = await siteIn(world, { 'stall-action': 'Fail', 'progress-timeout': '1s' });
      const job = await site.run(tfJobs);
      const unread = {
        record: {},
        wait: { reason: 'LogsUnreadable', message: containing('forbidden') },
      };
      await site.until(job, unread);
      await consistently(async () => expect(failureOf(await site.read(job))).toBeUndefined(), 4000);

      await world.client.patch(ClusterRole, name, { rules });
      await site.until(job, (seen) => expect(failureOf(seen)).toContain('NoProgress'));
    },
    LONG,
  );

  test(
    'stall time adds up across requeues, none of which is long enough alone',
    async () => {
      await world.operator('queue').restart([queueConfig(world, '6s')]);
      const site = await siteIn(world, { 'stall-action': 'Fail', 'stall-timeout': '10s' }, 10);
      const jobs = await Promise.all(
        only('Job', 'JobSet', 'TFJob', 'RayJob').map((one) => site.run(one, STUCK)),
      );
      for (const one of jobs) {
        await site.until(one, (seen) => expect(failureOf(seen)).toContain('after 10s of'));
        expect((await site.workloadOf(one)).status.requeueState.count).toBeGreaterThanOrEqual(1);
      }
    },
    LONG,
  );
}
