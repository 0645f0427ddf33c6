// These restart operators, so they take turns.
import { expect } from '@jest/globals';
import { defineKind } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, imposeQuota } from '../harness/index.js';
import { containing, only } from '../why/why.fixture.js';
import { asking, failureOf, LONG, queueConfig, StallDriver, STUCK } from './stalls.fixture.js';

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
      const team = await StallDriver.under(
        world,
        { 'stall-action': 'Fail', 'stall-timeout': '1h' },
        10,
      );
      const stuck = await team.run(tfJobs, STUCK, 'stuck');
      const silent = await team.run(
        tfJobs,
        { annotations: asking({ 'progress-timeout': '2s' }) },
        'silent',
      );
      await Promise.all([team.podOf(stuck), team.podOf(silent)]);
      await imposeQuota(world.client, team.namespace, { pods: '2' });
      const refused = await team.run(tfJobs, {}, 'refused');

      const jobs = { ImagePullFailed: stuck, NoProgress: silent, FailedCreatePod: refused };
      const stalls = async () =>
        Promise.all(Object.values(jobs).map(async (one) => (await team.look(one)).record.stall));
      for (const [reason, one] of Object.entries(jobs))
        await team.until(one, {
          record: { stall: { reason } },
          wait: { reason, message: containing('it will be failed at') },
        });
      const before = await stalls();
      await world.operator('training').restart();
      await consistently(async () => expect(await stalls()).toEqual(before), 4000);

      await team.annotate({ 'stall-timeout': '4s' });
      for (const [reason, one] of Object.entries(jobs))
        await team.until(one, (seen) => expect(failureOf(seen)).toContain(`after 4s of ${reason}`));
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

      const team = await StallDriver.under(world, {
        'stall-action': 'Fail',
        'progress-timeout': '1s',
      });
      const job = await team.run(tfJobs);
      const unread = {
        record: {},
        wait: { reason: 'LogsUnreadable', message: containing('forbidden') },
      };
      await team.until(job, unread);
      await consistently(async () => expect(failureOf(await team.read(job))).toBeUndefined(), 4000);

      await world.client.patch(ClusterRole, name, { rules });
      await team.until(job, (seen) => expect(failureOf(seen)).toContain('NoProgress'));
    },
    LONG,
  );

  virtualTest(
    'stall time adds up across requeues, none of which is long enough alone',
    async () => {
      await world.operator('queue').restart([queueConfig(world, '6s')]);
      const team = await StallDriver.under(
        world,
        { 'stall-action': 'Fail', 'stall-timeout': '10s' },
        10,
      );
      const jobs = await Promise.all(
        only('Job', 'JobSet', 'TFJob', 'RayJob').map((one) => team.run(one, STUCK)),
      );
      for (const one of jobs) {
        await team.until(one, (seen) => expect(failureOf(seen)).toContain('after 10s of'));
        expect((await team.workloadOf(one)).status.requeueState.count).toBeGreaterThanOrEqual(1);
      }
    },
    LONG,
  );
}
