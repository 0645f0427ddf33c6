import type { Container } from '@headway-k8s/core';
import { MULTIKUEUE } from '../queue/labels.js';
import { conditions, embedded, flag, immutable, int32, int64 } from '../schema/fields.js';
import { keyedList, listOf, object, oneOf, optional, text, time } from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';
import { TRAINER_API, TRAINJOB_CONTROLLER } from './labels.js';
import { envList, nameOf, runtimePatch } from './patches.js';

const runtimeRef = object(
  'The runtime to run. It cannot be changed.',
  {
    name: nameOf('Its name.'),
    apiGroup: optional(text('Its API group.', { default: TRAINER_API.group, maxLength: 253 })),
    kind: optional(
      text("ClusterTrainingRuntime, or TrainingRuntime for one in the job's namespace.", {
        default: 'ClusterTrainingRuntime',
        maxLength: 253,
      }),
    ),
  },
  immutable,
);

const words = (description: string) =>
  optional(listOf(description, text('One word.', { maxLength: 2 ** 20 }), { maxItems: 128 }));

// The webhook keeps the rest from changing. A CEL rule would take a respelt quantity for a change.
const trainer = object(
  "Changes to the container node of the runtime's trainer. They cannot be changed.",
  {
    image: optional(text('Replaces the image.', { maxLength: 500 })),
    command: words('Replaces the command.'),
    args: words('Replaces the arguments.'),
    env: envList('Merged by name.'),
    numNodes: optional(int32('How many Pods train.', immutable)),
    numProcPerNode: optional(
      int32('The processes in each, under the torch, mpi or flux policy.', immutable),
    ),
    resourcesPerNode: optional(
      embedded<Container['resources']>('V1ResourceRequirements', 'Merged by resource.'),
    ),
  },
);

const initializerOf = (subject: string) =>
  optional(
    object(`Changes to the container ${subject}-initializer, which fetches the ${subject}.`, {
      storageUri: optional(
        text('Becomes STORAGE_URI, such as hf://owner/name.', {
          maxLength: 2048,
          pattern: '^([A-Za-z][A-Za-z0-9+.-]*://.+)?$',
        }),
      ),
      env: envList('Merged by name.'),
      secretRef: optional(
        object('A Secret whose keys become variables.', { name: optional(text('Its name.')) }),
      ),
    }),
  );

const spec = object('What to run.', {
  runtimeRef,
  trainer: optional(trainer),
  initializer: optional(
    object('What to fetch before training. It cannot be changed.', {
      dataset: initializerOf('dataset'),
      model: initializerOf('model'),
    }),
  ),
  runtimePatches: optional(
    keyedList(
      'Further changes to the runtime, applied in order. They may be changed while the job is suspended.',
      'manager',
      runtimePatch,
      { maxItems: 16 },
    ),
  ),
  suspend: optional(flag('Stops all Pods until it is false again.', { default: false })),
  activeDeadlineSeconds: optional(
    int64('Fails the job this long after it was created or last resumed. It cannot be changed.', {
      minimum: 1,
      ...immutable,
    }),
  ),
  managedBy: optional(
    oneOf(
      'The controller that runs this job. It cannot be changed.',
      [TRAINJOB_CONTROLLER, MULTIKUEUE],
      { default: TRAINJOB_CONTROLLER, ...immutable },
    ),
  ),
});

const jobStatus = object('The Jobs of one replicated job.', {
  name: text('The name of the replicated job.'),
  ready: int32('Unfinished Jobs whose Pods are all ready or have succeeded.'),
  succeeded: int32('Jobs that have succeeded.'),
  failed: int32('Jobs that have failed.'),
  active: int32('Unfinished Jobs with a pending or running Pod.'),
  suspended: int32('Unfinished Jobs that are suspended.'),
});

const metric = object('One metric.', { name: text('Its name.'), value: text('Its value.') });

const trainerStatus = object("Kept for Trainer's progress server. Headway does not set it.", {
  progressPercentage: optional(int32('From 0 to 100.')),
  estimatedRemainingSeconds: optional(int32('The time left.')),
  metrics: optional(listOf('The last metrics.', metric)),
  lastUpdatedTime: optional(time('When they were reported.')),
});

const schema = object('A training job, which runs as a JobSet that is made from a runtime.', {
  spec: optional(spec),
  status: optional(
    object('What has happened so far.', {
      conditions: optional(conditions('Suspended, Complete and Failed.')),
      jobsStatus: optional(keyedList('Counts of Jobs, by replicated job.', 'name', jobStatus)),
      trainerStatus: optional(trainerStatus),
    }),
  ),
});

export type TrainJob = ObjectOf<typeof schema>;
export type TrainJobSpec = NonNullable<TrainJob['spec']>;

export const TrainJob = defineResource({
  ...TRAINER_API,
  kind: 'TrainJob',
  plural: 'trainjobs',
  namespaced: true,
  schema,
  columns: [
    { name: 'State', type: 'string', jsonPath: '.status.conditions[-1:].type' },
    WAIT_COLUMN,
  ],
});
