// This folder has the series of Kueue's pkg/metrics. The gauges are read from stored objects at a
// scrape, so they cost a decision nothing.
import { ClusterQueue, Cohort, LocalQueue, Workload } from '@headway-k8s/api';
import { findCondition, isDeleting, ONE, parseQuantity, trueCondition } from '@headway-k8s/core';
import type { Controller, Gauge, Kind, Labels } from '@headway-k8s/core';
import { finishOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { gauge } from './series.js';

type Samples = (readonly [Labels, number])[];

const cohortOf = ({ spec }: ClusterQueue) => ({ cohort: spec?.cohortName ?? '' });

function stateOf(queue: ClusterQueue): string {
  if (isDeleting(queue)) return 'terminating';
  return trueCondition(queue.status?.conditions, 'Active') ? 'active' : 'pending';
}

function ofQueue(name: string, help: string, labels: string[], read: (q: ClusterQueue) => Samples) {
  return gauge<ClusterQueue>({
    name,
    help,
    labels: ['cluster_queue', ...labels],
    read: (queue) =>
      read(queue).map(([own, value]) => [{ cluster_queue: queue.metadata.name, ...own }, value]),
  });
}

/** A series for each status. Only the current status has a value other than 0. */
const byStatus = (all: string[], current: string, value: number): Samples =>
  all.map((status) => [{ status }, status === current ? value : 0]);

const QUEUE_GAUGES = [
  ofQueue('pending_workloads', 'Workloads that wait for quota.', ['status'], (queue) => {
    // Kueue calls a Workload that does not fit inadmissible, except in an active StrictFIFO queue.
    const isStrict = queue.spec?.queueingStrategy === 'StrictFIFO' && stateOf(queue) === 'active';
    const pending = queue.status?.pendingWorkloads ?? 0;
    return byStatus(['active', 'inadmissible'], isStrict ? 'active' : 'inadmissible', pending);
  }),
  ofQueue('reserving_active_workloads', 'Workloads that hold quota.', [], ({ status }) => [
    [{}, status?.reservingWorkloads ?? 0],
  ]),
  ofQueue('admitted_active_workloads', 'Admitted Workloads that hold quota.', [], ({ status }) => [
    [{}, status?.admittedWorkloads ?? 0],
  ]),
  ofQueue('cluster_queue_status', 'One for the status that it has.', ['status'], (queue) =>
    byStatus(['pending', 'active', 'terminating'], stateOf(queue), 1),
  ),
  ofQueue('cluster_queue_weighted_share', 'Its share under fair sharing.', ['cohort'], (queue) => {
    const share = queue.status?.fairSharing;
    return share ? [[cohortOf(queue), share.weightedShare]] : [];
  }),
];

type Flavors<Field extends string> =
  | readonly {
      readonly name: string;
      readonly resources: readonly ({ name: string } & Partial<Record<Field, unknown>>)[];
    }[]
  | undefined;

function amountsOf<Field extends string>(flavors: Flavors<Field>, field: Field, shared = {}) {
  return (flavors ?? []).flatMap(({ name: flavor, resources }) =>
    resources.flatMap((entry): Samples => {
      const amount = parseQuantity(entry[field]);
      const labels = { ...shared, flavor, resource: entry.name };
      return amount === undefined ? [] : [[labels, Number(amount) / Number(ONE)]];
    }),
  );
}

function ofResources<Field extends string>(
  name: string,
  help: string,
  flavorsOf: (queue: ClusterQueue) => Flavors<Field>,
  field: Field,
) {
  return ofQueue(`cluster_queue_${name}`, help, ['cohort', 'flavor', 'resource'], (queue) =>
    amountsOf(flavorsOf(queue), field, cohortOf(queue)),
  );
}

const quotas = ({ spec }: ClusterQueue) => spec?.resourceGroups?.flatMap(({ flavors }) => flavors);

const RESOURCE_GAUGES = [
  ofResources('resource_reservation', 'Quota held.', (q) => q.status?.flavorsReservation, 'total'),
  ofResources(
    'resource_usage',
    'Quota held by the admitted.',
    (q) => q.status?.flavorsUsage,
    'total',
  ),
  ofResources('nominal_quota', 'Its own quota.', quotas, 'nominalQuota'),
  ofResources('borrowing_limit', 'The most that it may borrow.', quotas, 'borrowingLimit'),
  ofResources('lending_limit', 'The most that it lends.', quotas, 'lendingLimit'),
];

function ofLocalQueue(
  name: string,
  help: string,
  labels: string[],
  read: (status: NonNullable<LocalQueue['status']>) => Samples,
) {
  return gauge<LocalQueue>({
    name: `local_queue_${name}`,
    help,
    labels: ['name', 'namespace', ...labels],
    read: ({ metadata: { name, namespace = '' }, status = {} }) =>
      read(status).map(([own, value]) => [{ name, namespace, ...own }, value]),
  });
}

const LOCAL_QUEUE_GAUGES = [
  ofLocalQueue('pending_workloads', 'Workloads that wait for quota.', ['status'], (status) =>
    byStatus(['active', 'inadmissible'], 'inadmissible', status.pendingWorkloads ?? 0),
  ),
  ofLocalQueue('reserving_active_workloads', 'Workloads that hold quota.', [], (status) => [
    [{}, status.reservingWorkloads ?? 0],
  ]),
  ofLocalQueue('admitted_active_workloads', 'Admitted Workloads that hold quota.', [], (status) => [
    [{}, status.admittedWorkloads ?? 0],
  ]),
  ofLocalQueue('status', 'One for the status of its Active condition.', ['active'], (status) => {
    const current = findCondition(status.conditions, 'Active')?.status ?? 'Unknown';
    return ['True', 'False', 'Unknown'].map((active) => [{ active }, Number(active === current)]);
  }),
  ofLocalQueue('resource_reservation', 'Quota held.', ['flavor', 'resource'], (status) =>
    amountsOf(status.flavorsReservation, 'total'),
  ),
  ofLocalQueue('resource_usage', 'Quota held by the admitted.', ['flavor', 'resource'], (status) =>
    amountsOf(status.flavorsUsage, 'total'),
  ),
];

const cohortShare = gauge<Cohort>({
  name: 'cohort_weighted_share',
  help: 'Its share under fair sharing.',
  labels: ['cohort'],
  read: ({ metadata, status }) =>
    status?.fairSharing ? [[{ cohort: metadata.name }, status.fairSharing.weightedShare]] : [],
});

const finishedWorkloads = gauge<Workload>({
  name: 'finished_workloads',
  help: 'Workloads that finished holding quota, and are still stored.',
  labels: ['cluster_queue'],
  read(workload) {
    const cluster_queue = finishOf(workload) && workload.status?.admission?.clusterQueue;
    return cluster_queue ? [[{ cluster_queue }, 1]] : [];
  },
});

export function withGauges(settings: QueueSettings, controllers: Controller[]): Controller[] {
  const byKind = new Map<Kind, Gauge[]>([
    [ClusterQueue, [...QUEUE_GAUGES, ...(settings.resourceMetrics ? RESOURCE_GAUGES : [])]],
    [LocalQueue, settings.localQueueMetrics ? LOCAL_QUEUE_GAUGES : []],
    [Cohort, [cohortShare]],
    [Workload, [finishedWorkloads]],
  ]);
  return controllers.map((controller) => ({ ...controller, gauges: byKind.get(controller.kind) }));
}
