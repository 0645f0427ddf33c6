import { expect } from '@jest/globals';
import { AdmissionCheck, ClusterQueue, LocalQueue, ResourceFlavor } from '@headway-k8s/api';
import { Workload, WorkloadPriorityClass } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import { sampledTest, test } from '../harness/both-clocks.js';
import { job as plainJob } from '../harness/manifests.js';
import { containing, including, only, READ_ALL, sampledBy, WhyDriver } from './why.fixture.js';

const LONG = 300_000;

export const quotaOf = (flavor, cpu) => [
  {
    coveredResources: ['cpu', 'memory'],
    flavors: [
      {
        name: flavor,
        resources: [
          { name: 'cpu', nominalQuota: cpu },
          { name: 'memory', nominalQuota: '100Gi' },
        ],
      },
    ],
  },
];

export async function addQueue({ client, namespace: name }, cpu, spec = {}) {
  await client.create(ResourceFlavor, { metadata: { name } });
  await client.create(ClusterQueue, {
    metadata: { name },
    spec: { namespaceSelector: {}, resourceGroups: quotaOf(name, cpu), ...spec },
  });
  const metadata = { name: 'main', namespace: name };
  await client.create(LocalQueue, { metadata, spec: { clusterQueue: name } });
}

export function queueScenarios(world) {
  sampledTest.concurrent.each(sampledBy('JobSet'))(
    '%s: a queue, flavor or check that is missing or stopped, then a check that says Retry',
    async (_, frameworks) => {
      const driver = await WhyDriver.in(world);
      const { client, namespace: name } = driver;
      const local = { name: 'main', namespace: name };
      const edit = (spec) => client.patch(ClusterQueue, { name }, { spec });
      const inactive = (words) => ({
        reason: 'ClusterQueueIsInactive',
        message: containing(words),
      });
      await driver.submitEach(frameworks, { queue: 'main' });
      // Every kind meets a missing queue and a stopped one. These meet both levels of each.
      const few = { jobs: driver.oneOfEachOperator };
      await driver.waitFor({
        reason: 'LocalQueueDoesNotExist',
        since: expect.any(String),
        wakes: 'a change to LocalQueue main',
      });

      await client.create(LocalQueue, {
        metadata: local,
        spec: { clusterQueue: name, stopPolicy: 'Hold' },
      });
      await driver.waitFor(
        { reason: 'LocalQueueIsInactive', next: containing('localqueue/main') },
        few,
      );
      await client.patch(LocalQueue, local, { spec: { stopPolicy: 'None' } });
      await driver.waitFor({ reason: 'ClusterQueueDoesNotExist' }, few);

      await client.create(ClusterQueue, {
        metadata: { name },
        spec: {
          namespaceSelector: {},
          resourceGroups: quotaOf(name, 100),
          stopPolicy: 'Hold',
          admissionChecksStrategy: { admissionChecks: [{ name }] },
        },
      });
      await driver.waitFor(inactive('is stopped'));
      await edit({ stopPolicy: 'None' });
      await driver.waitFor({
        ...inactive(`ResourceFlavor ${name}, which does not exist`),
        next: containing(`ResourceFlavor ${name} created`),
      });
      await client.create(ResourceFlavor, { metadata: { name } });
      await driver.waitFor(inactive(`AdmissionCheck ${name}, which does not exist`));
      const spec = { controllerName: 'example.com/budget' };
      await client.create(AdmissionCheck, { metadata: { name }, spec });
      await driver.waitFor(inactive('example.com/budget has not marked Active'));

      const lastTransitionTime = timestamp(Date.now());
      const active = {
        type: 'Active',
        status: 'True',
        reason: 'Up',
        message: '',
        lastTransitionTime,
      };
      const onStatus = { subresource: 'status' };
      await client.patch(AdmissionCheck, { name }, { status: { conditions: [active] } }, onStatus);
      await driver.waitFor({ reason: 'AdmissionChecksPending', facts: including('It has held') });

      const retry = {
        name,
        state: 'Retry',
        message: 'no funds',
        lastTransitionTime,
        requeueAfterSeconds: 3600,
      };
      for (const { metadata } of (await client.list(Workload, { namespace: name })).items)
        await client.patch(Workload, metadata, { status: { admissionChecks: [retry] } }, onStatus);
      // The timer shows a moment after the reason, once the Workload has given up its quota.
      const at = timestamp(Date.parse(lastTransitionTime) + 3_600_000);
      await driver.each((report) =>
        expect(report).toMatchObject({
          state: 'waiting',
          causes: [{ reason: 'RequeueBackoff', message: containing('no funds') }],
          timers: [{ at, effect: containing('RequeueBackoff') }],
        }),
      );
    },
    LONG,
  );

  sampledTest.concurrent.each(sampledBy('JobSet', 'RayJob'))(
    '%s: never fits, waits in line, has quota but no Node, is preempted, and is deactivated',
    async (_, frameworks) => {
      const driver = await WhyDriver.in(world);
      const { client, namespace: name } = driver;
      const setQuota = (cpu) =>
        client.patch(ClusterQueue, { name }, { spec: { resourceGroups: quotaOf(name, cpu) } });
      await addQueue(driver, 3, { preemption: { withinClusterQueue: 'LowerPriority' } });
      const holder = await driver.submit(
        plainJob('holder', { cpu: '3', spec: { terminationGracePeriodSeconds: 1 } }),
      );
      await driver.until(holder, ({ state }) => expect(state).toBe('running'));

      await driver.submitEach(frameworks, { queue: 'main', cpu: '300' });
      await driver.waitFor({
        reason: 'ExceedsMaxQuota',
        message: containing(`needs 300 cpu where flavor ${name} has 3 cpu`),
      });

      await setQuota(301);
      const inLine = await driver.waitFor(({ kind }) => ({
        reason: 'WaitingForQuota',
        since: expect.any(String),
        facts: [
          // A RayJob's submitter counts too.
          `It needs ${kind === 'RayJob' ? 300.5 : 300} cpu of flavor ${name}, with 298 free: ClusterQueue ${name} uses 3 of its 301.`,
          `That cpu is held by Job ${name}/holder (3).`,
          containing(`of ${frameworks.length} in line`),
        ],
      }));
      const places = inLine.map(({ causes }) => Number(/number (\d+)/.exec(causes[0].facts[2])[1]));
      expect(places.sort((a, b) => a - b)).toEqual(frameworks.map((_, index) => index + 1));

      const kubeconfig = await driver.user('member', READ_ALL);
      await driver.each(
        (report) =>
          expect(report).toMatchObject({
            causes: [
              {
                reason: 'WaitingForQuota',
                message: containing(`needs 300 cpu of flavor ${name}`),
                facts: including(
                  `LocalQueue main has ${frameworks.length} waiting and 1 with quota, which hold 3 cpu`,
                ),
              },
            ],
            restricted: including('clusterqueues.kueue.x-k8s.io: forbidden', 'leases'),
            unseen: [],
            warnings: [],
          }),
        { kubeconfig, jobs: driver.oneOfEachOperator },
      );

      await setQuota(5000);
      const admitted = await driver.waitFor({
        reason: 'NoNodeFits',
        message: containing('needs 300 cpu on one Node, and the largest that it may use has 256'),
        facts: including('It has held 300', 'does not lack quota'),
        holdsUp: [{ reason: 'PodUnschedulable', message: containing('Insufficient cpu') }],
      });
      // The default is 1800 s, so this is the setting on the operator's Lease.
      for (const { timers, time, warnings } of admitted) {
        expect(timers).toEqual([
          { at: expect.any(String), effect: containing('Evicted (PodsReadyTimeout)') },
        ]);
        expect(Date.parse(timers[0].at) - Date.parse(time)).toBeGreaterThan(7_000_000);
        expect(warnings).toEqual([]);
      }

      await client.create(WorkloadPriorityClass, { metadata: { name }, value: 100 });
      const labels = { 'kueue.x-k8s.io/priority-class': name };
      await driver.scriptPods({ stopAfter: '10m' }, { 'batch.kubernetes.io/job-name': 'holder' });
      const urgent = await driver.submit(plainJob('urgent', { cpu: '5000', labels }));
      await driver.waitFor({
        reason: 'Preempted',
        facts: including(`by Job ${name}/urgent, of priority 100 to its 0`),
      });
      // Across three objects and two controllers, to the Pod that will not go.
      await driver.until(urgent, ({ causes }) =>
        expect(causes).toMatchObject([
          {
            reason: 'PodStuckTerminating',
            object: { name: containing('holder-') },
            holdsUp: expect.arrayContaining([
              expect.objectContaining({ reason: 'WaitingForPreemptedWorkloads' }),
            ]),
          },
        ]),
      );

      const { items } = await client.list(Workload, { namespace: name });
      const owned = (job) =>
        items.find(({ metadata }) => metadata.ownerReferences[0].uid === job.metadata.uid);
      for (const job of driver.jobs)
        await client.patch(Workload, owned(job).metadata, { spec: { active: false } });
      await driver.waitFor((job) => ({
        reason: 'Deactivated',
        next: containing(
          `headway resume ${job.kind.toLowerCase()}/${job.metadata.name} -n ${name}`,
        ),
      }));
      const [first] = driver.jobs;
      await driver.until(owned(first), ({ object }) =>
        expect(object.name).toBe(first.metadata.name),
      );
    },
    LONG,
  );

  test.concurrent('quota that a cohort has lent is traced to the borrower', async () => {
    const [owner, borrower] = await Promise.all([WhyDriver.in(world), WhyDriver.in(world)]);
    const cohortName = owner.namespace;
    await addQueue(owner, 4, { cohortName });
    await addQueue(borrower, 0, { cohortName, resourceGroups: quotaOf(cohortName, 1) });
    const [guest] = await borrower.submitEach(only('Job'), { queue: 'main', cpu: '4' });
    await borrower.until(guest, ({ state }) => expect(state).toBe('running'));
    await owner.submitEach(only('Job'), { queue: 'main', cpu: '2' });
    await owner.waitFor({
      facts: including(
        `with 1 free, counting what cohort ${cohortName} can lend: ClusterQueue ${cohortName} uses 0 of its 4`,
        `held by Job ${borrower.namespace}/job (4)`,
      ),
    });
  });
}
