import {
  amount,
  conditions,
  flag,
  int32,
  int64,
  keyedList,
  mapOf,
  object,
  oneOf,
  opaque,
  optional,
  rules,
  text,
  time,
} from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';
import { headGroupSpec, workerGroupSpec } from './cluster-groups.js';
import {
  authOptions,
  autoscalerOptions,
  gcsFaultToleranceOptions,
  historyServerOptions,
  networkPolicy,
  tlsOptions,
} from './cluster-options.js';
import { RayManager } from './labels.js';

export const managedBy = text(
  'The controller that runs it. By default, this operator.',
  rules(
    ['self == oldSelf', 'the managedBy field is immutable'],
    [
      `self in ['${RayManager.operator}', '${RayManager.multiKueue}']`,
      `the managedBy field value must be either '${RayManager.operator}' or '${RayManager.multiKueue}'`,
    ],
  ),
);

export const rayClusterSpec = object('The cluster to run.', {
  rayVersion: optional(
    text('The version of Ray in the images, which decides how Pods are probed.'),
  ),
  headGroupSpec,
  workerGroupSpecs: optional(keyedList('The groups of workers.', 'groupName', workerGroupSpec)),
  headServiceAnnotations: optional(mapOf('Annotations of the head Service.', text('A value.'))),
  suspend: optional(flag('Delete every Pod, and keep the rest.')),
  idleSuspend: optional(flag("Set by Ray's autoscaler to suspend an idle cluster. Not supported.")),
  idleTerminationOptions: optional(
    opaque<object>('Suspends or deletes an idle cluster. Not supported.'),
  ),
  managedBy: optional(managedBy),
  upgradeStrategy: optional(
    object('What an edit does to Pods that exist.', {
      type: optional(oneOf('Recreate replaces them all. None leaves them.', ['Recreate', 'None'])),
    }),
  ),
  enableInTreeAutoscaling: optional(flag("Let Ray's autoscaler set each group's replicas.")),
  autoscalerOptions: optional(autoscalerOptions),
  gcsFaultToleranceOptions: optional(gcsFaultToleranceOptions),
  authOptions: optional(authOptions),
  tlsOptions: optional(tlsOptions),
  networkPolicy: optional(networkPolicy),
  historyServerOptions: optional(historyServerOptions),
});

export const rayClusterStatus = object('What was last seen of the cluster.', {
  state: optional(
    text('Either ready, once all Pods have been, or suspended. Conditions say more.'),
  ),
  reason: optional(text('Not used.')),
  stateTransitionTimes: optional(mapOf('When each state was last entered.', time('A time.'))),
  lastUpdateTime: optional(time('When this status was written.', { nullable: true })),
  observedGeneration: optional(int64('The generation that this describes.')),
  conditions: optional(
    conditions('The state of the head, of start-up, of suspension, and any failure.'),
  ),
  desiredWorkerReplicas: optional(int32('Worker Pods that should run.')),
  minWorkerReplicas: optional(int32('The fewest worker Pods that the groups allow.')),
  maxWorkerReplicas: optional(int32('The most worker Pods that the groups allow.')),
  availableWorkerReplicas: optional(int32('Worker Pods that run.')),
  readyWorkerReplicas: optional(int32('Worker Pods that run and are ready.')),
  desiredCPU: optional(amount('CPUs that the head and the workers ask for.')),
  desiredMemory: optional(amount('Memory that the head and the workers ask for.')),
  desiredGPU: optional(amount('GPUs that the head and the workers ask for.')),
  desiredTPU: optional(amount('TPUs that the head and the workers ask for.')),
  endpoints: optional(mapOf("The head Service's ports, by name.", text('A port.'))),
  head: optional(
    object('Where the head is.', {
      podName: optional(text("Its Pod's name.")),
      podIP: optional(text("Its Pod's address.")),
      serviceName: optional(text("Its Service's name.")),
      serviceIP: optional(text("Its Service's address, or the Pod's if the Service is headless.")),
    }),
  ),
});

const schema = object('A Ray head and its groups of workers.', {
  spec: optional(rayClusterSpec),
  status: optional(rayClusterStatus),
});

export type RayCluster = ObjectOf<typeof schema>;
export type RayClusterSpec = NonNullable<RayCluster['spec']>;
export type RayClusterStatus = NonNullable<RayCluster['status']>;
export type HeadGroupSpec = RayClusterSpec['headGroupSpec'];
export type WorkerGroupSpec = NonNullable<RayClusterSpec['workerGroupSpecs']>[number];

export const RayCluster = defineResource({
  group: 'ray.io',
  version: 'v1',
  kind: 'RayCluster',
  plural: 'rayclusters',
  namespaced: true,
  categories: ['all'],
  schema,
  columns: [
    { name: 'desired workers', type: 'integer', jsonPath: '.status.desiredWorkerReplicas' },
    { name: 'available workers', type: 'integer', jsonPath: '.status.availableWorkerReplicas' },
    { name: 'cpus', type: 'string', jsonPath: '.status.desiredCPU' },
    { name: 'memory', type: 'string', jsonPath: '.status.desiredMemory' },
    { name: 'gpus', type: 'string', jsonPath: '.status.desiredGPU' },
    { name: 'tpus', type: 'string', jsonPath: '.status.desiredTPU', priority: 1 },
    { name: 'status', type: 'string', jsonPath: '.status.state' },
    { name: 'age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    WAIT_COLUMN,
    { name: 'head pod IP', type: 'string', jsonPath: '.status.head.podIP', priority: 1 },
    { name: 'head service IP', type: 'string', jsonPath: '.status.head.serviceIP', priority: 1 },
  ],
});
