import {
  decimal,
  flag,
  int32,
  int64,
  listOf,
  mapOf,
  object,
  oneOf,
  optional,
  rules,
  text,
  time,
} from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';
import { podTemplate } from '../schema/templates.js';
import { managedBy, rayClusterSpec, rayClusterStatus } from './cluster.js';

const policy = oneOf('What to delete: the cluster, its workers, this RayJob, or nothing.', [
  'DeleteCluster',
  'DeleteWorkers',
  'DeleteSelf',
  'DeleteNone',
]);

const deletionCondition = object(
  'The ending that the rule is for.',
  {
    jobStatus: optional(oneOf("Ray's verdict.", ['SUCCEEDED', 'FAILED'])),
    jobDeploymentStatus: optional(oneOf('Any failure, whether or not Ray saw it.', ['Failed'])),
    ttlSeconds: optional(int32('How long after the end to wait.', { default: 0, minimum: 0 })),
  },
  rules([
    'has(self.jobStatus) != has(self.jobDeploymentStatus)',
    'must have exactly one of jobStatus and jobDeploymentStatus',
  ]),
);

const deletionStrategy = object(
  'What to delete once the job has ended: either deletionRules, or both onSuccess and onFailure.',
  {
    onSuccess: optional(object('After Ray reports success.', { policy: optional(policy) })),
    onFailure: optional(object('After any other ending.', { policy: optional(policy) })),
    deletionRules: optional(
      listOf(
        'Of the rules that are due, the one that deletes the most applies.',
        object('One rule.', { policy, condition: deletionCondition }),
        { minItems: 1, 'x-kubernetes-list-type': 'atomic' },
      ),
    ),
  },
  rules([
    'has(self.deletionRules) ? !has(self.onSuccess) && !has(self.onFailure) : has(self.onSuccess) && has(self.onFailure)',
    'must have either deletionRules, or both onSuccess and onFailure',
  ]),
);

export const rayJobSpec = object('The job to run, and the cluster to run it on.', {
  entrypoint: optional(text('The shell command that starts the job.')),
  runtimeEnvYAML: optional(text("Ray's runtime environment, as YAML.")),
  metadata: optional(mapOf('Stored with the job in Ray.', text('A value.'))),
  entrypointNumCpus: optional(decimal('CPUs to reserve for the entrypoint.')),
  entrypointNumGpus: optional(decimal('GPUs to reserve for the entrypoint.')),
  entrypointResources: optional(text('Other resources to reserve for it, as a JSON object.')),
  jobId: optional(
    text("Ray's submission id. By default it is generated. In InteractiveMode, you fill it in."),
  ),
  submissionMode: optional(
    text('Who submits it: K8sJobMode, HTTPMode, SidecarMode or InteractiveMode.', {
      default: 'K8sJobMode',
    }),
  ),
  rayClusterSpec: optional(rayClusterSpec),
  clusterSelector: optional(
    mapOf('Run on the existing RayCluster that ray.io/cluster names.', text("The cluster's name.")),
  ),
  submitterPodTemplate: optional(podTemplate("The submitter's Pod, in K8sJobMode.")),
  submitterConfig: optional(
    object("The submitter's Job, in K8sJobMode.", {
      backoffLimit: optional(int32('How often a failed submitter is run again. By default, 2.')),
    }),
  ),
  backoffLimit: optional(
    int32('Further attempts after a failure, each on a new cluster.', { default: 0 }),
  ),
  activeDeadlineSeconds: optional(int32('How long an attempt may take.')),
  preRunningDeadlineSeconds: optional(
    int32('How long an attempt may take to reach Running.', { minimum: 1 }),
  ),
  shutdownAfterJobFinishes: optional(flag('Delete the cluster once the job has ended.')),
  ttlSecondsAfterFinished: optional(int32('How long after the end to do so.', { default: 0 })),
  deletionStrategy: optional(deletionStrategy),
  suspend: optional(flag('Delete the cluster and the submitter. Resuming starts afresh.')),
  managedBy: optional(managedBy),
});

const rayJobStatus = object('Where the job stands.', {
  jobDeploymentStatus: optional(
    text(
      'Initializing, Waiting, Running, Retrying, Suspending, Suspended, Complete, Failed or ValidationFailed.',
    ),
  ),
  jobStatus: optional(text('What Ray says: PENDING, RUNNING, SUCCEEDED, FAILED or STOPPED.')),
  reason: optional(text('Why it failed, as one word.')),
  message: optional(text("What it waits for, why it failed, or else Ray's own words.")),
  jobId: optional(text("This attempt's submission id in Ray.")),
  rayClusterName: optional(text("This attempt's cluster.")),
  dashboardURL: optional(text("The host and port of that cluster's dashboard.")),
  startTime: optional(time('When this attempt began.')),
  endTime: optional(time('When it became Complete or Failed.')),
  rayJobInfo: optional(
    object("Ray's own times.", {
      startTime: optional(time('When Ray got the job.')),
      endTime: optional(time('When the job ended in Ray.')),
    }),
  ),
  succeeded: optional(int32('Attempts that succeeded.', { default: 0 })),
  failed: optional(int32('Attempts that failed.', { default: 0 })),
  rayClusterStatus: optional(rayClusterStatus),
  jobStatusCheckFailureStartTime: optional(time('Since when Ray has not answered.')),
  observedGeneration: optional(int64('The generation whose Pods the API server found invalid.')),
});

const schema = object('One run of a Ray job, usually on a cluster of its own.', {
  spec: optional(rayJobSpec),
  status: optional(rayJobStatus),
});

export type RayJob = ObjectOf<typeof schema>;
export type RayJobSpec = NonNullable<RayJob['spec']>;
export type RayJobStatus = NonNullable<RayJob['status']>;

export const RayJob = defineResource({
  group: 'ray.io',
  version: 'v1',
  kind: 'RayJob',
  plural: 'rayjobs',
  namespaced: true,
  categories: ['all'],
  schema,
  columns: [
    { name: 'job status', type: 'string', jsonPath: '.status.jobStatus' },
    { name: 'deployment status', type: 'string', jsonPath: '.status.jobDeploymentStatus' },
    { name: 'ray cluster name', type: 'string', jsonPath: '.status.rayClusterName' },
    { name: 'start time', type: 'string', jsonPath: '.status.startTime' },
    { name: 'end time', type: 'string', jsonPath: '.status.endTime' },
    { name: 'age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    WAIT_COLUMN,
  ],
});
