import { describe, expect, test } from '@jest/globals';
import {
  AdmissionCheck,
  ClusterQueue,
  Cohort,
  ResourceFlavor,
  Workload,
  WorkloadPriorityClass,
} from '@headway-k8s/api';
import { RuntimeClass } from '@headway-k8s/core';
import { consistently, eventually } from '../harness/index.js';
import { job } from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';
import { referenceScenarios } from './scheduler-references.scenarios.js';

export function sharingScenarios(world) {
  const PENDING = { QuotaReserved: 'False/Pending' };
  const ADMITTED = { Admitted: 'True/Admitted' };
  const UNSTOPPABLE = { stopAfter: '1h' };
  const WITHIN = { preemption: { withinClusterQueue: 'LowerPriority' } };

  const preempted = (reason) => ({
    ...PENDING,
    Evicted: 'True/Preempted',
    Preempted: `True/${reason}`,
  });
  const messageOf = ({ status }, type) => status.conditions.find((c) => c.type === type).message;

  /** Options for a job of this priority. */
  async function ranked({ namespace }, value) {
    const name = `${namespace}-${value}`;
    await world.client.create(WorkloadPriorityClass, { metadata: { name }, value });
    return { labels: { 'kueue.x-k8s.io/priority-class': name } };
  }

  async function start(team, name, options = {}, node = 'reserved') {
    const created = await team.submit(job(name, options));
    await team.runs(created, node, options.pods);
    return created;
  }

  describe('cohorts', () => {
    test.concurrent('a queue borrows up to the limits, and raising one wakes a job that could never fit', async () => {
      const [lender, borrower] = await Team.cohort(
        world,
        [{ reserved: { nominalQuota: 4, lendingLimit: 2 } }],
        [{ reserved: { nominalQuota: 1, borrowingLimit: 1 } }],
      );
      const twins = [
        await borrower.submit(job('a', { cpu: '4' })),
        await borrower.submit(job('b', { cpu: '4' })),
      ];
      const saysMost = (cpus) =>
        eventually(async () => {
          for (const twin of twins)
            expect(await borrower.waits(twin, 'ExceedsMaxQuota')).toContain(`has ${cpus} cpu`);
        });
      await saysMost(2);
      await borrower.setQuota({ reserved: 1 });
      await saysMost(3);
      await lender.setQuota({ reserved: 4 });

      await borrower.runs(twins[0]);
      await eventually(async () => {
        expect(messageOf(await borrower.workloadOf(twins[1]), 'QuotaReserved')).toContain(
          'Waiting its turn',
        );
        const { status } = await world.read(ClusterQueue, borrower.clusterQueue);
        expect(status.flavorsUsage[0].resources).toEqual([
          { name: 'cpu', total: '4', borrowed: '3' },
        ]);
      });
      await lender.workloadOf(await lender.submit(job('owner', { cpu: '2' })), PENDING);
    });

    test.concurrent('a queue draws on the Cohorts above it, unless their parents form a cycle', async () => {
      const [team] = await Team.cohort(world, [{ reserved: 0 }]);
      const name = team.namespace;
      const top = `${team.namespace}-top`;
      const waiter = await team.submit(job('waiter'));
      await team.waits(waiter, 'ExceedsMaxQuota');
      const resourceGroups = team.resourceGroups({ reserved: 1 });
      await world.client.create(Cohort, {
        metadata: { name: top },
        spec: { parentName: name, resourceGroups },
      });
      await team.runs(waiter);

      const looped = await world.client.create(Cohort, {
        metadata: { name },
        spec: { parentName: top },
      });
      await team.isActive('False/CohortCycle');
      expect(await team.waits(looped, 'CohortCycle', Cohort)).toContain(
        `${name} -> ${top} -> ${name}`,
      );
      const next = await team.submit(job('next'));
      expect(await team.waits(next, 'ClusterQueueIsInactive')).toContain('cycle');
      await team.script(waiter, { runFor: '0s' });
      await world.client.patch(Cohort, { name: top }, { spec: { parentName: null } });
      await team.runs(next);
    });

    test.concurrent.each([
      ['borrows the first flavor', {}, 'reserved'],
      ['takes its own of the next', { whenCanBorrow: 'TryNextFlavor' }, 'spot'],
    ])('by its flavorFungibility, a job %s', async (_, flavorFungibility, node) => {
      const [, team] = await Team.cohort(
        world,
        [{ reserved: 1, spot: 0 }],
        [{ reserved: 0, spot: 1 }, { flavorFungibility }],
      );
      await start(team, 'job', {}, node);
    });
  });

  describe('preemption', () => {
    test.concurrent('an owner takes back what it lent, and the borrower resumes afterwards', async () => {
      const [owner, borrower] = await Team.cohort(
        world,
        [{ reserved: 1 }, { preemption: { reclaimWithinCohort: 'Any' } }],
        [{ reserved: 1 }],
      );
      const own = await start(borrower, 'own', await ranked(borrower, 5));
      const extra = await start(borrower, 'extra');
      const returning = await start(owner, 'returning');

      const victim = await borrower.workloadOf(extra, preempted('InCohortReclamation'));
      const preemptor = await owner.workloadOf(returning);
      expect(messageOf(victim, 'Evicted')).toContain(
        `${owner.namespace}/${preemptor.metadata.name}`,
      );
      expect(await borrower.podsOf(extra)).toEqual([]);
      expect(conditionsOf(await borrower.workloadOf(own)).Evicted).toBeUndefined();
      await eventually(async () => {
        const events = [...(await world.eventsOf(victim)), ...(await world.eventsOf(preemptor))];
        expect(events.map(({ reason }) => reason)).toEqual(
          expect.arrayContaining(['Preempted', 'PreemptedWorkload']),
        );
      });

      await owner.script(returning, { runFor: '0s' });
      await borrower.runs(extra);
    });

    test.concurrent('with borrowWithinCohort, a borrower displaces one of lower priority', async () => {
      const preemption = {
        reclaimWithinCohort: 'LowerPriority',
        borrowWithinCohort: { policy: 'LowerPriority', maxPriorityThreshold: 0 },
      };
      const [, first, second] = await Team.cohort(
        world,
        [{ reserved: 1 }],
        [{ reserved: 0 }],
        [{ reserved: 0 }, { preemption }],
      );
      const low = await start(first, 'low');
      await start(second, 'high', await ranked(second, 1));
      await first.workloadOf(low, preempted('InCohortReclaimWhileBorrowing'));
    });

    referenceScenarios(world);

    /** `large` preempts two jobs, of which `slow` does not stop. */
    async function halfFreed() {
      const team = await Team.create(world, { reserved: 2 }, WITHIN);
      const [quick, slow] = await Promise.all([
        start(team, 'quick'),
        start(team, 'slow', { script: UNSTOPPABLE }),
      ]);
      const large = await team.submit(job('large', { cpu: '2', ...(await ranked(team, 1)) }));
      await team.workloadOf(quick, preempted('InClusterQueue'));
      return { team, quick, slow, large };
    }

    test.concurrent('a preemptor says whose Pods it waits for, and what is freed is held for it', async () => {
      const { team, quick, slow, large } = await halfFreed();
      const { name } = (await team.workloadOf(slow)).metadata;
      await eventually(async () =>
        expect(await team.waits(large, 'WaitingForPreemptedWorkloads')).toMatch(
          new RegExp(`stopped: Workload ${team.namespace}/${name}\\. Pods`),
        ),
      );
      await consistently(
        async () => expect((await team.read(quick)).spec.suspend).toBe(true),
        1000,
      );

      await team.script(slow, { stopAfter: '0s' });
      await team.runs(large);
      const { status } = await team.workloadOf(quick, PENDING);
      expect(status.schedulingStats.evictions).toMatchObject([{ reason: 'Preempted', count: 1 }]);
    });

    test.concurrent('a higher priority passes a preemptor that still waits', async () => {
      const { team, large } = await halfFreed();
      await start(team, 'urgent', await ranked(team, 2));
      await eventually(async () =>
        expect(messageOf(await team.workloadOf(large), 'QuotaReserved')).toContain(
          'Waiting its turn',
        ),
      );
    });
  });

  test.concurrent('a job passes over a flavor whose taint it does not tolerate', async () => {
    const team = await Team.create(world, { reserved: 2, spot: 2 });
    const nodeTaints = [{ key: 'dedicated', effect: 'NoSchedule' }];
    await world.client.patch(
      ResourceFlavor,
      { name: team.flavor('reserved') },
      { spec: { nodeTaints } },
    );
    await team.waits(
      await team.submit(job('tied', { spec: { nodeSelector: { pool: 'reserved' } }, cpu: '3' })),
      'NoMatchingFlavor',
    );
    await start(team, 'plain', {}, 'spot');
    await start(team, 'tolerant', {
      spec: { tolerations: [{ key: 'dedicated', operator: 'Exists' }] },
    });
  });

  test.concurrent("a job gets the flavor that its RuntimeClass's selector allows", async () => {
    const team = await Team.create(world, { reserved: 1, spot: 1 });
    await world.client.create(RuntimeClass, {
      metadata: { name: team.namespace },
      handler: 'sandbox',
      scheduling: { nodeSelector: { pool: 'spot' } },
    });
    await start(team, 'sandboxed', { spec: { runtimeClassName: team.namespace } }, 'spot');
  });

  test.concurrent('a flavor that is in use cannot be renamed, and is still shown once it is removed', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const running = await start(team, 'running');
    const held = { name: team.flavor('reserved'), resources: [{ name: 'cpu', total: '1' }] };
    const shows = (flavorsReservation) =>
      eventually(async () =>
        expect((await world.read(ClusterQueue, team.clusterQueue)).status).toMatchObject({
          flavorsReservation,
        }),
      );
    await team.addFlavor('spot');
    await shows([held]);
    await expect(team.setQuota({ spot: 1 })).rejects.toThrow('of which Workloads hold 1 cpu');

    await team.setQuota({ reserved: 0, spot: 1 });
    const queue = await team.setQuota({ spot: 1 });
    expect(await team.waits(queue, 'UnlistedQuotaInUse', ClusterQueue)).toContain(held.name);
    await shows([{ name: team.flavor('spot') }, held]);
    await team.script(running, { runFor: '0s' });
    await shows([{ name: team.flavor('spot') }]);
  });

  test.concurrent('a Workload that Kueue left with Requeued false is not kept out of line', async () => {
    const team = await Team.create(world);
    const left = await team.addWorkload('left');
    const { status } = await team.shows(left, { QuotaReserved: 'False/Inadmissible' });
    const conditions = [...status.conditions, { ...status.conditions[0], type: 'Requeued' }];
    await world.client.patch(
      Workload,
      left.metadata,
      { status: { conditions } },
      { subresource: 'status' },
    );
    await Promise.all([
      team.addFlavor('reserved'),
      team.addClusterQueue({ reserved: 1 }),
      team.addLocalQueue(),
    ]);
    await team.shows(left, { ...ADMITTED, Requeued: 'True/Reactivated' });
  });

  describe('sizes', () => {
    test.concurrent('a Job that can do with fewer Pods starts with as many as fit', async () => {
      const team = await Team.create(world, { reserved: 2 });
      const annotations = { 'kueue.x-k8s.io/job-min-parallelism': '1' };
      const elastic = await team.submit(job('elastic', { pods: 5, annotations }));
      await team.runs(elastic, 'reserved', 2);
      const { status } = await team.workloadOf(elastic);
      expect(status.admission.podSetAssignments).toMatchObject([
        { count: 2, resourceUsage: { cpu: '2' } },
      ]);
    });

    test.concurrent('Pods that are done free their quota for another queue', async () => {
      const [first, second] = await Team.cohort(world, [{ reserved: 2 }], [{ reserved: 0 }]);
      const pair = await first.addWorkload('pair', { count: 2 });
      await first.shows(pair, ADMITTED);
      const next = await second.addWorkload('next');
      await second.shows(next, PENDING);
      const status = { reclaimablePods: [{ name: 'main', count: 1 }] };
      await world.client.patch(Workload, pair.metadata, { status }, { subresource: 'status' });
      await second.shows(next, ADMITTED);
    });
  });

  test.concurrent('a queue admits only while its checks are active, and keeps them from deletion', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const name = team.namespace;
    await team.editClusterQueue({ admissionChecksStrategy: { admissionChecks: [{ name }] } });
    await team.isActive('False/AdmissionCheckNotFound');
    const check = await world.client.create(AdmissionCheck, {
      metadata: { name },
      spec: { controllerName: 'example.com/audit' },
    });
    await team.isActive('False/AdmissionCheckInactive');
    const checked = await team.submit(job('checked'));
    expect(await team.waits(checked, 'ClusterQueueIsInactive')).toContain('example.com/audit');

    const active = {
      type: 'Active',
      status: 'True',
      reason: 'Ready',
      message: '',
      lastTransitionTime: check.metadata.creationTimestamp,
    };
    await world.client.patch(
      AdmissionCheck,
      { name },
      { status: { conditions: [active] } },
      { subresource: 'status' },
    );
    const reserved = await team.workloadOf(checked, { QuotaReserved: 'True/QuotaReserved' });
    expect(reserved.status.admissionChecks).toMatchObject([{ name, state: 'Pending' }]);
    expect(conditionsOf(reserved)).not.toMatchObject(ADMITTED);

    await world.client.delete(AdmissionCheck, { name });
    await team.waits(check, 'InUse', AdmissionCheck);
    await team.editClusterQueue({ admissionChecksStrategy: null });
    await eventually(async () =>
      expect(await world.client.get(AdmissionCheck, { name })).toBeUndefined(),
    );
  });
}
