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
  quantity,
  text,
} from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import {
  fairSharing,
  flavorTotals,
  objectName,
  QUEUE_API,
  resourceTotal,
  stopPolicy,
  UNSUPPORTED,
  weightedShare,
  workloadCounts,
} from './fields.js';

const SOME = { minItems: 1, maxItems: 64 };

const resourceQuota = object('The quota of one resource in one flavor.', {
  name: text('The name of the resource.'),
  nominalQuota: quantity('How much admitted Workloads may hold together.'),
  borrowingLimit: optional(quantity(`How much more may come from the cohort. ${UNSUPPORTED}`)),
  lendingLimit: optional(quantity(`How much the cohort may take. ${UNSUPPORTED}`)),
});

const flavorQuotas = object('The quotas of one flavor.', {
  name: objectName('The name of a ResourceFlavor. The queue is inactive while it is missing.'),
  resources: keyedList('One for each covered resource, in order.', 'name', resourceQuota, SOME),
});

const resourceGroup = object('Resources that a pod set takes from one and the same flavor.', {
  coveredResources: listOf('The resources.', text('Such as cpu, memory or pods.'), SOME),
  flavors: keyedList('The flavors, in the order they are tried.', 'name', flavorQuotas, SOME),
});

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
  'Whether to try the next flavor before borrowing or preempting. As neither happens, every setting gives the first flavor with room.',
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
  const description = `Whether to preempt ${victims}. Only Never is supported; the rest are refused.`;
  return optional(oneOf(description, ['Never', ...others], { default: 'Never' }));
}

const preemption = object(
  'Which Workloads may be evicted to make room.',
  {
    withinClusterQueue: policy('in this queue', ['LowerPriority', 'LowerOrNewerEqualPriority']),
    reclaimWithinCohort: policy('borrowers in the cohort', ['LowerPriority', 'Any']),
    borrowWithinCohort: optional(
      object(
        'Preemption by a Workload that itself borrows.',
        {
          policy: policy('in order to borrow', ['LowerPriority']),
          maxPriorityThreshold: optional(int32(`The highest priority of a victim. ${UNSUPPORTED}`)),
        },
        { default: {} },
      ),
    ),
  },
  { default: {} },
);

const admissionChecksStrategy = object(`Checks to pass before admission. ${UNSUPPORTED}`, {
  admissionChecks: keyedList(
    'The checks.',
    'name',
    object('One check.', {
      name: text('The name of an AdmissionCheck.', { minLength: 1, maxLength: 316 }),
      onFlavors: optional(listOf('The flavors it applies to.', objectName('A flavor.'))),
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
    resourceGroups: optional(listOf('The quota.', resourceGroup, { maxItems: 16 })),
    namespaceSelector: optional(namespaceSelector),
    queueingStrategy: optional(
      oneOf(
        'Workloads go by priority, then age. Under StrictFIFO one that waits for quota holds back those behind it; under BestEffortFIFO they may pass.',
        ['StrictFIFO', 'BestEffortFIFO'],
        { default: 'BestEffortFIFO' },
      ),
    ),
    stopPolicy: optional(stopPolicy),
    cohortName: optional(objectName(`The cohort that it shares quota with. ${UNSUPPORTED}`)),
    flavorFungibility: optional(flavorFungibility),
    preemption: optional(preemption),
    admissionChecksStrategy: optional(admissionChecksStrategy),
    fairSharing: optional(fairSharing),
    admissionScope: optional(
      object('Fair sharing among its LocalQueues.', {
        admissionMode: oneOf('Only NoAdmissionFairSharing is supported; the other is refused.', [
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
  fairSharing: optional(object('The state of fair sharing. Never written.', { weightedShare })),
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
