import {
  amount,
  conditions,
  int32,
  keyedList,
  listOf,
  mapOf,
  object,
  oneOf,
  optional,
  text,
} from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import {
  fairSharing,
  fairSharingStatus,
  flavorTotals,
  objectName,
  QUEUE_API,
  resourceGroups,
  resourceTotal,
  SOME,
  stopPolicy,
  UNSUPPORTED,
  workloadCounts,
} from './fields.js';

const namespaceSelector = object(
  'The namespaces whose Workloads are admitted. {} matches all; left out, it matches none.',
  {
    matchLabels: optional(mapOf('Labels that the namespace must have.', text('The value.'))),
    matchExpressions: optional(
      listOf(
        'Tests that must all hold.',
        object('A test of one label.', {
          key: text('The label.'),
          operator: text('In, NotIn, Exists or DoesNotExist.'),
          values: optional(listOf('The values, for In and NotIn.', text('A value.'))),
        }),
      ),
    ),
  },
  { 'x-kubernetes-map-type': 'atomic' },
);

const SEARCH = ['MayStopSearch', 'TryNextFlavor'] as const;

const flavorFungibility = object(
  'Whether to try the next flavor before borrowing or preempting. If no flavor stops the search, the best one seen is taken.',
  {
    whenCanBorrow: optional(
      oneOf('For a flavor that fits by borrowing.', SEARCH, { default: 'MayStopSearch' }),
    ),
    whenCanPreempt: optional(
      oneOf('For a flavor that fits by preempting.', SEARCH, { default: 'TryNextFlavor' }),
    ),
    preference: optional(
      oneOf('Which is the lesser evil, if both are TryNextFlavor.', [
        'BorrowingOverPreemption',
        'PreemptionOverBorrowing',
      ]),
    ),
  },
  { default: {} },
);

function policy<const Other extends string>(victims: string, others: readonly Other[]) {
  const description = `Whether, and whom, to preempt ${victims}.`;
  return optional(oneOf(description, ['Never', ...others], { default: 'Never' }));
}

const preemption = object(
  'Which Workloads may be evicted to make room.',
  {
    withinClusterQueue: policy('in this queue', ['LowerPriority', 'LowerOrNewerEqualPriority']),
    reclaimWithinCohort: policy('among borrowers in the cohort', ['LowerPriority', 'Any']),
    borrowWithinCohort: optional(
      object(
        'Preemption by a Workload that itself borrows.',
        {
          policy: policy('in order to borrow', ['LowerPriority']),
          maxPriorityThreshold: optional(int32('The highest priority of such a victim.')),
        },
        { default: {} },
      ),
    ),
  },
  { default: {} },
);

const admissionChecksStrategy = object('Checks to pass between reservation and admission.', {
  admissionChecks: keyedList(
    'The checks.',
    'name',
    object('One check.', {
      name: text('The name of an AdmissionCheck. The queue is inactive unless that is active.', {
        minLength: 1,
        maxLength: 316,
      }),
      onFlavors: optional(
        listOf('The flavors it applies to. By default, all.', objectName('A flavor.')),
      ),
    }),
    SOME,
  ),
});

const concurrentAdmissionPolicy = object(`Trying several flavors at once. ${UNSUPPORTED}`, {
  migration: object('Moving an admitted Workload to a better flavor.', {
    mode: oneOf('Whether to move it.', ['TryPreferredFlavors', 'RetainFirstAdmission']),
    constraints: optional(
      object('Limits on moving.', {
        lastAcceptableFlavorName: optional(objectName('The worst flavor worth moving to.')),
      }),
    ),
  }),
});

const spec = object(
  'The quota, and who gets it.',
  {
    resourceGroups: optional(resourceGroups),
    namespaceSelector: optional(namespaceSelector),
    queueingStrategy: optional(
      oneOf(
        'Workloads go by priority, then age. Under StrictFIFO one that waits for quota holds back those behind it; under BestEffortFIFO they may pass.',
        ['StrictFIFO', 'BestEffortFIFO'],
        { default: 'BestEffortFIFO' },
      ),
    ),
    stopPolicy: optional(stopPolicy),
    cohortName: optional(
      objectName('The cohort that it shares quota with. It needs no Cohort object.'),
    ),
    flavorFungibility: optional(flavorFungibility),
    preemption: optional(preemption),
    admissionChecksStrategy: optional(admissionChecksStrategy),
    fairSharing: optional(fairSharing),
    admissionScope: optional(
      object('Fair sharing among its LocalQueues.', {
        admissionMode: oneOf('Whether the LocalQueue that has used least goes first.', [
          'UsageBasedAdmissionFairSharing',
          'NoAdmissionFairSharing',
        ]),
      }),
    ),
    concurrentAdmissionPolicy: optional(concurrentAdmissionPolicy),
  },
  { default: {} },
);

const total = object('The total of one resource.', {
  ...resourceTotal,
  borrowed: optional(amount('How much of it comes from a cohort.')),
});

const status = object('What the queue holds now.', {
  conditions: optional(conditions('Active says whether it admits Workloads, and if not, why.')),
  ...workloadCounts,
  flavorsReservation: optional(flavorTotals('Quota held by its Workloads.', total)),
  flavorsUsage: optional(flavorTotals('Quota held by its admitted Workloads.', total)),
  fairSharing: optional(fairSharingStatus),
});

const schema = object('A pool of quota, which admits the Workloads of its LocalQueues in order.', {
  spec: optional(spec),
  status: optional(status),
});

export type ClusterQueue = ObjectOf<typeof schema>;
export const ClusterQueue = defineResource({
  ...QUEUE_API,
  kind: 'ClusterQueue',
  plural: 'clusterqueues',
  shortNames: ['cq'],
  namespaced: false,
  schema,
  columns: [
    { name: 'Cohort', type: 'string', jsonPath: '.spec.cohortName' },
    { name: 'Strategy', type: 'string', jsonPath: '.spec.queueingStrategy', priority: 1 },
    { name: 'Pending Workloads', type: 'integer', jsonPath: '.status.pendingWorkloads' },
    {
      name: 'Admitted Workloads',
      type: 'integer',
      jsonPath: '.status.admittedWorkloads',
      priority: 1,
    },
    { name: 'Active', type: 'string', jsonPath: '.status.conditions[?(@.type=="Active")].status' },
  ],
});
