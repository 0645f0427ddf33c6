import {
  amount,
  conditions,
  immutable,
  mapOf,
  object,
  optional,
  quantity,
  time,
} from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import {
  flavorTotals,
  objectName,
  QUEUE_API,
  resourceTotal,
  stopPolicy,
  weightedShare,
  workloadCounts,
} from './fields.js';

const spec = object('Where the queue leads.', {
  clusterQueue: optional(objectName('The ClusterQueue whose quota it uses.', immutable)),
  stopPolicy: optional(stopPolicy),
  fairSharing: optional(
    object('Its claim under admission fair sharing.', {
      weight: optional(
        quantity('Its usage is divided by this. With 0 it comes last.', { default: 1 }),
      ),
    }),
  ),
});

const total = object('The total of one resource.', resourceTotal);

const status = object('What the queue holds now.', {
  conditions: optional(conditions('Active says whether it admits Workloads, and if not, why.')),
  ...workloadCounts,
  flavorsReservation: optional(flavorTotals('Quota held by its Workloads.', total)),
  flavorsUsage: optional(flavorTotals('Quota held by its admitted Workloads.', total)),
  fairSharing: optional(
    object('Written under admission fair sharing.', {
      weightedShare,
      admissionFairSharingStatus: optional(
        object('Past usage.', {
          consumedResources: mapOf('Decayed usage by resource.', amount('The usage.')),
          lastUpdate: time('When it was sampled.'),
        }),
      ),
    }),
  ),
});

const schema = object(
  'The way into a ClusterQueue from one namespace. A job names it with the label kueue.x-k8s.io/queue-name.',
  { spec: optional(spec), status: optional(status) },
);

export type LocalQueue = ObjectOf<typeof schema>;
export const LocalQueue = defineResource({
  ...QUEUE_API,
  kind: 'LocalQueue',
  plural: 'localqueues',
  shortNames: ['queue', 'queues', 'lq'],
  namespaced: true,
  schema,
  columns: [
    { name: 'ClusterQueue', type: 'string', jsonPath: '.spec.clusterQueue' },
    { name: 'Pending Workloads', type: 'integer', jsonPath: '.status.pendingWorkloads' },
    { name: 'Admitted Workloads', type: 'integer', jsonPath: '.status.admittedWorkloads' },
    { name: 'Active', type: 'string', jsonPath: '.status.conditions[?(@.type=="Active")].status' },
  ],
});
