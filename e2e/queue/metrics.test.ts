import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { Cohort } from '@headway-k8s/api';
import { eventually, useWorld } from '../harness/index.js';
import { queueCrds } from './crds.fixture.js';
import { job } from '../harness/manifests.js';
import { NODES, Team } from '../harness/team.js';

const world = useWorld({
  operators: ['queue'],
  onHost: true,
  args: { queue: [`--config=${fileURLToPath(new URL('metrics.yaml', import.meta.url))}`] },
  crds: queueCrds(),
  nodes: NODES,
});

/** A series in one spelling, whatever the order of its labels. */
const spelt = (name, pairs) => `${name}{${pairs.sort().join()}}`;

/** Waits until each `[name, labels, value]` is served with just those labels. No value, no series. */
const serves = (expected) =>
  eventually(async () => {
    const text = await (await fetch(world.operator('queue').process.metricsUrl)).text();
    const served = new Map(
      [...text.matchAll(/^kueue_(\w+)\{(.*)\} (\S+)$/gm)].map(([, name, labels, value]) => [
        spelt(name, labels.split(',')),
        Number(value),
      ]),
    );
    const wanted = expected.map(([name, labels, value]) => {
      const pairs = Object.entries({ ...labels, replica_role: 'leader' });
      return [
        spelt(
          name,
          pairs.map(([key, text]) => `${key}="${text}"`),
        ),
        value,
      ];
    });
    expect(wanted.map(([series]) => [series, served.get(series)])).toEqual(wanted);
  });

test("Kueue's metrics follow a borrower that is preempted, resumes and finishes", async () => {
  const [owner, borrower] = await Team.cohort(
    world,
    [
      { reserved: { nominalQuota: 3, lendingLimit: 2 } },
      { preemption: { reclaimWithinCohort: 'Any' } },
    ],
    [{ reserved: { nominalQuota: '500m', borrowingLimit: 2 } }],
  );
  const cohort = owner.namespace;
  await world.client.create(Cohort, { metadata: { name: cohort } });
  const queue = { cluster_queue: borrower.namespace };
  const cpu = { ...queue, cohort, flavor: borrower.flavor('reserved'), resource: 'cpu' };
  const local = { name: 'main', namespace: borrower.namespace };
  const localCpu = { ...local, flavor: cpu.flavor, resource: 'cpu' };
  const workloads = { ...queue, priority_class: '' };
  const evictions = { ...workloads, reason: 'Preempted', underlying_cause: '' };

  const borrowing = await borrower.submit(job('borrowing', { cpu: '1500m' }));
  await serves([
    ['cluster_queue_status', { ...queue, status: 'active' }, 1],
    ['cluster_queue_status', { ...queue, status: 'pending' }, 0],
    ['reserving_active_workloads', queue, 1],
    ['admitted_active_workloads', queue, 1],
    // It borrows 1 of the 2.5 CPUs that the cohort has to lend.
    ['cluster_queue_weighted_share', { ...queue, cohort }, 400],
    ['cohort_weighted_share', { cohort }, 0],
    ['cluster_queue_resource_reservation', cpu, 1.5],
    ['cluster_queue_resource_usage', cpu, 1.5],
    ['cluster_queue_nominal_quota', cpu, 0.5],
    ['cluster_queue_borrowing_limit', cpu, 2],
    ['cluster_queue_lending_limit', cpu, undefined],
    ['cluster_queue_lending_limit', { ...cpu, cluster_queue: owner.namespace }, 2],
    ['ready_wait_time_seconds_count', workloads, 1],
    ['local_queue_status', { ...local, active: 'True' }, 1],
    ['local_queue_status', { ...local, active: 'False' }, 0],
    ['local_queue_reserving_active_workloads', local, 1],
    ['local_queue_admitted_active_workloads', local, 1],
    ['local_queue_resource_reservation', localCpu, 1.5],
    ['local_queue_resource_usage', localCpu, 1.5],
  ]);

  const returning = await owner.submit(job('returning', { cpu: '3' }));
  await owner.runs(returning);
  const preemption = { preempting_cluster_queue: owner.namespace, reason: 'InCohortReclamation' };
  await serves([
    ['preempted_workloads_total', preemption, 1],
    ['evicted_workloads_total', evictions, 1],
    ['evicted_workloads_once_total', evictions, 1],
    ['workload_eviction_latency_seconds_count', { ...queue, reason: 'Preempted' }, 1],
    ['pending_workloads', { ...queue, status: 'inadmissible' }, 1],
    ['pending_workloads', { ...queue, status: 'active' }, 0],
    ['admitted_active_workloads', queue, 0],
    ['cluster_queue_resource_usage', cpu, 0],
    ['local_queue_pending_workloads', { ...local, status: 'inadmissible' }, 1],
    ['admission_attempts_total', { result: 'success' }, 2],
    ['admission_attempts_total', { result: 'inadmissible' }, 1],
  ]);
  await borrower.editClusterQueue({ queueingStrategy: 'StrictFIFO' });
  await serves([['pending_workloads', { ...queue, status: 'active' }, 1]]);

  await owner.script(returning, { runFor: '0s' });
  await borrower.workloadOf(borrowing, { PodsReady: 'True/Started' });
  await borrower.script(borrowing, { runFor: '0s' });
  await borrower.editClusterQueue({ stopPolicy: 'Hold' });
  await serves([
    ['quota_reserved_workloads_total', workloads, 2],
    ['admitted_workloads_total', workloads, 2],
    ['quota_reserved_wait_time_seconds_bucket', { ...workloads, le: 10_240 }, 2],
    ['admission_wait_time_seconds_bucket', { ...workloads, le: 40_960 }, 2],
    ['admitted_until_ready_wait_time_seconds_count', workloads, 2],
    ['finished_workloads_total', workloads, 1],
    ['finished_workloads', queue, 1],
    ['cluster_queue_status', { ...queue, status: 'pending' }, 1],
  ]);

  await world.operator('queue').restart(['--feature-gates=LocalQueueMetrics=false']);
  await serves([
    ['reserving_active_workloads', queue, 0],
    ['local_queue_reserving_active_workloads', local, undefined],
  ]);
}, 180_000);
