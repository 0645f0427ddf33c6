// Every job writes its Workload several times, so this schema is light: no CEL rules, and
// opaque wherever the operator does not look inside.
import type { PodTemplateSpec, Toleration } from '@headway-k8s/core';
import {
  amount,
  conditions,
  embedded,
  flag,
  int32,
  keyedList,
  listOf,
  mapOf,
  object,
  oneOf,
  opaque,
  optional,
  text,
  time,
} from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';
import { objectName, podSetName, QUEUE_API, UNSUPPORTED } from './fields.js';

const PER_POD_SET = { maxItems: 18 };

const entries = (description: string) => listOf(description, opaque<object>('One entry.'));
const amounts = (description: string) => mapOf(description, amount('The amount.'));

const sliceLayer = object('One layer.', {
  topology: text('The level at which each slice has one domain.'),
  size: int32('Pods in a slice.'),
});

const topologyRequest = object('Placement by topology.', {
  required: optional(text('The level at which all Pods share a domain.')),
  preferred: optional(text('The level at which they should.')),
  unconstrained: optional(flag('Place them anywhere there is room.')),
  podSetGroupName: optional(text('Pod sets to place together.')),
  podSetSliceRequiredTopology: optional(text('The level of each slice.')),
  podSetSliceSize: optional(int32('Pods in a slice.')),
  podsetSliceRequiredTopologyConstraints: optional(
    listOf('Slices within slices, from the widest level down.', sliceLayer),
  ),
  podIndexLabel: optional(text('The label that numbers the Pods.')),
  subGroupIndexLabel: optional(text('The label that numbers their groups.')),
  subGroupCount: optional(int32('How many such groups there are.')),
});

const podSet = object('Pods that are alike.', {
  name: podSetName('Unique in the Workload.', { default: 'main' }),
  count: int32('How many Pods run at once.', { default: 1, minimum: 0 }),
  template: embedded<PodTemplateSpec>(
    'V1PodTemplateSpec',
    'The Pod template, as the job has it before admission.',
  ),
  minCount: optional(
    int32('The fewest Pods to start with. One pod set at most has this.', { minimum: 1 }),
  ),
  topologyRequest: optional(topologyRequest),
});

const spec = object('What is asked for.', {
  podSets: optional(
    keyedList('The Pods, which are admitted all together or not at all.', 'name', podSet, {
      minItems: 1,
      ...PER_POD_SET,
    }),
  ),
  queueName: optional(objectName('The LocalQueue that it waits in.')),
  priority: optional(int32('Higher goes first. By default, 0.')),
  priorityClassRef: optional(
    object('Where the priority came from.', {
      group: oneOf('The API group of the class.', ['kueue.x-k8s.io', 'scheduling.k8s.io']),
      kind: oneOf('The kind of the class.', ['WorkloadPriorityClass', 'PriorityClass']),
      name: objectName('The name of the class.'),
    }),
  ),
  active: optional(
    flag('False stops the job and keeps it out of the queue, until it is true again.', {
      default: true,
    }),
  ),
  maximumExecutionTimeSeconds: optional(
    int32('How long it may be admitted, over all its admissions, before it is deactivated.', {
      minimum: 1,
    }),
  ),
  preemptionGates: optional(entries(`Holds on preempting others. ${UNSUPPORTED}`)),
});

const assignment = object('The quota that one pod set holds.', {
  name: text('The name of the pod set.', { default: 'main' }),
  count: optional(int32('How many Pods it is for.', { minimum: 0 })),
  flavors: optional(mapOf('The flavor of each resource.', text('The name of a ResourceFlavor.'))),
  resourceUsage: optional(amounts('The total of each resource, over all its Pods.')),
  topologyAssignment: optional(
    opaque<object>('The domains of its Pods, if its flavor has a Topology.'),
  ),
  delayedTopologyRequest: optional(
    text('Pending until provisioned Nodes have been assigned, and then Ready.'),
  ),
});

const evictionCount = object('The evictions for one reason.', {
  reason: text('The reason of the Evicted condition.'),
  underlyingCause: text('A finer cause, or empty.'),
  count: int32('How many there were.', { minimum: 0 }),
});

const strings = (description: string) => mapOf(description, text('The value.'));

const podSetUpdate = object('What to add to one Pod template when the job starts.', {
  name: text('The name of the pod set.'),
  labels: optional(strings('Labels to add.')),
  annotations: optional(strings('Annotations to add.')),
  nodeSelector: optional(strings('Node labels to select.')),
  tolerations: optional(
    listOf('Tolerations to add.', embedded<Toleration>('V1Toleration', 'A toleration.'), {
      maxItems: 8,
    }),
  ),
});

const checkState = object('The answer of one AdmissionCheck, which its own controller writes.', {
  name: text('The name of the AdmissionCheck.'),
  state: oneOf('Ready admits, Retry queues the Workload again, and Rejected deactivates it.', [
    'Pending',
    'Ready',
    'Retry',
    'Rejected',
  ]),
  lastTransitionTime: time('When the state last changed.'),
  message: text('Why, for a person.', { maxLength: 32_768 }),
  requeueAfterSeconds: optional(
    int32('With Retry: how long after lastTransitionTime to queue it again.', { minimum: 0 }),
  ),
  retryCount: optional(int32('How often it has answered Retry.', { minimum: 0 })),
  podSetUpdates: optional(listOf('With Ready: additions to the Pods.', podSetUpdate, PER_POD_SET)),
});

const status = object('Where it stands.', {
  conditions: optional(
    conditions(
      'QuotaReserved, Admitted, PodsReady, Evicted, Preempted, Requeued, DeactivationTarget and Finished.',
    ),
  ),
  admission: optional(
    object('The quota that it holds, or held when it finished.', {
      clusterQueue: text('The ClusterQueue that admitted it.'),
      podSetAssignments: keyedList('One for each pod set.', 'name', assignment, PER_POD_SET),
    }),
  ),
  resourceRequests: optional(
    keyedList(
      'What it asks for, while it waits.',
      'name',
      object('The requests of one pod set.', {
        name: text('The name of the pod set.'),
        resources: optional(amounts('The total of each resource, over all its Pods.')),
      }),
      PER_POD_SET,
    ),
  ),
  reclaimablePods: optional(
    keyedList(
      'Pods that need no more quota. A count may fall again.',
      'name',
      object('The count for one pod set.', {
        name: text('The name of the pod set.'),
        count: int32('How many of its Pods are done.', { minimum: 0 }),
      }),
      PER_POD_SET,
    ),
  ),
  requeueState: optional(
    object('The pause before it is queued again.', {
      count: optional(int32('How often it has failed to start or to get ready.', { minimum: 0 })),
      requeueAt: optional(time('When it rejoins the queue.')),
    }),
  ),
  accumulatedPastExecutionTimeSeconds: optional(int32('Time admitted, before this admission.')),
  schedulingStats: optional(
    object('Its history.', {
      evictions: optional(listOf('Evictions by reason.', evictionCount, { maxItems: 256 })),
    }),
  ),
  admissionChecks: optional(
    keyedList('The checks that it must pass.', 'name', checkState, { maxItems: 8 }),
  ),
  preemptionGates: optional(entries('The state of preemption gates. Never written.')),
  unhealthyNodes: optional(
    listOf(
      'The assigned Nodes that must be replaced.',
      object('A Node.', { name: text('Its hostname label.') }),
    ),
  ),
  nominatedClusterNames: optional(listOf('Candidate clusters. Never written.', text('A name.'))),
  clusterName: optional(text('The cluster that runs it. Never written.')),
});

const schema = object(
  'The claim of one job on quota. The operator makes one for each queued job.',
  {
    spec: optional(spec),
    status: optional(status),
  },
);

const conditionStatus = (type: string) => `.status.conditions[?(@.type=="${type}")].status`;

export type Workload = ObjectOf<typeof schema>;
export const Workload = defineResource({
  ...QUEUE_API,
  kind: 'Workload',
  plural: 'workloads',
  shortNames: ['kwl', 'kueueworkload', 'kueueworkloads'],
  namespaced: true,
  schema,
  columns: [
    { name: 'Queue', type: 'string', jsonPath: '.spec.queueName' },
    { name: 'Reserved in', type: 'string', jsonPath: '.status.admission.clusterQueue' },
    { name: 'Admitted', type: 'string', jsonPath: conditionStatus('Admitted') },
    { name: 'Finished', type: 'string', jsonPath: conditionStatus('Finished') },
    WAIT_COLUMN,
    { name: 'Priority', type: 'integer', jsonPath: '.spec.priority', priority: 1 },
    {
      name: 'Message',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="QuotaReserved")].message',
      priority: 1,
    },
  ],
  selectableFields: ['.status.admission.clusterQueue'],
});
