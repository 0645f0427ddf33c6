import type { JobSpec, Manifest, ObjectMeta, PersistentVolumeClaim } from '@headway-k8s/core';
import {
  embedded,
  flag,
  immutable,
  int32,
  keyedList,
  listOf,
  object,
  oneOf,
  optional,
  rules,
  text,
} from '../schema/fields.js';
import { jobTemplate } from '../schema/templates.js';

/**
 * The API server does not check this template, so validate it before trusting the type. It is
 * exported so that the emitted declarations can name it.
 */
export interface JobTemplate {
  readonly metadata?: ObjectMeta;
  readonly spec?: JobSpec;
}

const targets = (description: string) =>
  optional(listOf(description, text('The name of a replicated job.')));

const dependency = object('A replicated job to wait for.', {
  name: text('The name of a replicated job earlier in the list.'),
  status: oneOf(
    'Ready waits until each of its Jobs is ready or has finished. Complete waits until each has succeeded.',
    ['Ready', 'Complete'],
  ),
});

const replicatedJob = object('A number of identical Jobs.', {
  name: text('Its Jobs are named <JobSet>-<name>-<index>.'),
  groupName: optional(
    text('Replicated jobs of one group share the group index and size labels.', {
      default: 'default',
    }),
  ),
  replicas: optional(int32('How many Jobs to run.', { default: 1 })),
  template: jobTemplate<JobTemplate>(
    'The metadata and spec of each Job; see `kubectl explain cronjob.spec.jobTemplate`. completionMode defaults to Indexed, and the restartPolicy of Pods to OnFailure.',
  ),
  dependsOn: optional(
    keyedList('What must hold before these Jobs are created or resumed.', 'name', dependency, {
      maxItems: 5,
      ...immutable,
    }),
  ),
});

const network = object(
  'How Pods find each other. It cannot be changed.',
  {
    enableDNSHostnames: optional(
      flag('Creates a headless Service, so that each Pod is <Job>-<Pod index>.<subdomain>.', {
        default: true,
      }),
    ),
    subdomain: optional(text('The name of that Service. By default, the name of the JobSet.')),
    publishNotReadyAddresses: optional(
      flag('Lets a name resolve before its Pod is ready.', { default: true }),
    ),
  },
  { default: {}, ...immutable },
);

const successPolicy = object(
  'When the JobSet is complete. It cannot be changed.',
  {
    operator: oneOf('Whether all of the targeted Jobs must succeed, or any one.', ['All', 'Any']),
    targetReplicatedJobs: targets('The replicated jobs that count. By default, all.'),
  },
  { default: { operator: 'All' }, ...immutable },
);

const failureRule = object('What to do about one kind of Job failure.', {
  name: optional(text('Shown in conditions and Events. By default, failurePolicyRule<index>.')),
  action: oneOf(
    'FailJobSet fails at once. RestartJobSet replaces every Job, and RestartJob only the failed one (it needs the RestartJob feature gate). The IgnoreMaxRestarts forms do not count towards maxRestarts, and back off instead.',
    [
      'FailJobSet',
      'RestartJobSet',
      'RestartJobSetAndIgnoreMaxRestarts',
      'RestartJob',
      'RestartJobAndIgnoreMaxRestarts',
    ],
  ),
  onJobFailureReasons: optional(
    listOf(
      "The reasons of the Job's Failed condition that match. By default, all.",
      text('A reason, such as BackoffLimitExceeded.'),
    ),
  ),
  onJobFailureMessagePatterns: optional(
    listOf(
      "The messages of the Job's Failed condition that match. By default, all.",
      text('An RE2 expression, searched for anywhere in the message.'),
    ),
  ),
  targetReplicatedJobs: targets('The replicated jobs that match. By default, all.'),
});

const failurePolicy = object(
  'What to do when a Job fails. Without it, the JobSet fails. It cannot be changed.',
  {
    maxRestarts: optional(int32('How many counted restarts are allowed. By default, none.')),
    restartStrategy: optional(
      oneOf(
        'Recreate makes each Job again once its predecessor is gone. BlockingRecreate first waits for all of them to go. InPlaceRestart is not supported.',
        ['Recreate', 'BlockingRecreate', 'InPlaceRestart'],
        { default: 'Recreate' },
      ),
    ),
    rules: optional(
      listOf('The first rule that matches wins. If none does, the JobSet restarts.', failureRule),
    ),
  },
  immutable,
);

const startupPolicy = object(
  'The order in which replicated jobs start. Prefer dependsOn. It cannot be changed.',
  {
    startupPolicyOrder: oneOf('InOrder starts each once the one before it is ready.', [
      'AnyOrder',
      'InOrder',
    ]),
  },
  { default: { startupPolicyOrder: 'AnyOrder' }, ...immutable },
);

const coordinator = object(
  'One Pod whose address is put on every Job and Pod, as jobset.sigs.k8s.io/coordinator.',
  {
    replicatedJob: text('The replicated job that it belongs to.'),
    jobIndex: optional(int32('The index of its Job. By default, 0.')),
    podIndex: optional(int32('Its completion index. By default, 0.')),
  },
);

const volumeClaimPolicy = object('Claims that share one retention policy.', {
  templates: optional(
    listOf(
      'Each gives one claim, <template name>-<JobSet>, for the Pods that mount the template name.',
      embedded<Partial<Manifest<PersistentVolumeClaim>>>(
        'V1PersistentVolumeClaim',
        'The metadata and spec of a PersistentVolumeClaim, without a namespace.',
      ),
      { maxItems: 50 },
    ),
  ),
  retentionPolicy: optional(
    object('What becomes of the claims.', {
      whenDeleted: optional(
        oneOf('Whether they are deleted with the JobSet.', ['Delete', 'Retain'], {
          default: 'Delete',
        }),
      ),
    }),
  ),
});

// A rule on a field does not run when the whole field comes or goes.
const staysPresentOrAbsent = (field: string) =>
  [`has(self.${field}) == has(oldSelf.${field})`, `${field} cannot be added or removed`] as const;

export const jobSetSpec = object(
  'What to run.',
  {
    replicatedJobs: optional(
      keyedList(
        'The Jobs to run. While the JobSet is suspended, the labels, annotations, nodeSelector, tolerations and schedulingGates of their Pods may be changed.',
        'name',
        replicatedJob,
      ),
    ),
    network: optional(network),
    successPolicy: optional(successPolicy),
    failurePolicy: optional(failurePolicy),
    startupPolicy: optional(startupPolicy),
    suspend: optional(flag('Stops all Pods until it is false again.')),
    coordinator: optional(coordinator),
    managedBy: optional(
      text(
        'The controller that runs this JobSet. The operator leaves it alone unless this is absent or jobset.sigs.k8s.io/jobset-controller. It cannot be changed.',
      ),
    ),
    ttlSecondsAfterFinished: optional(
      int32('Deletes the JobSet this long after it finishes. By default, it is kept.', {
        minimum: 0,
      }),
    ),
    volumeClaimPolicies: optional(
      listOf('PersistentVolumeClaims to create. They cannot be changed.', volumeClaimPolicy, {
        maxItems: 50,
        ...immutable,
      }),
    ),
  },
  rules(
    [
      "!has(self.startupPolicy) || self.startupPolicy.startupPolicyOrder != 'InOrder' || !has(self.replicatedJobs) || !self.replicatedJobs.exists(job, has(job.dependsOn))",
      'dependsOn cannot be combined with startupPolicyOrder InOrder',
    ],
    staysPresentOrAbsent('failurePolicy'),
    staysPresentOrAbsent('volumeClaimPolicies'),
  ),
);
