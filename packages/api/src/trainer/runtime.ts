import Type from 'typebox';
import type { JobSetSpec } from '../jobset/index.js';
import { jobSetSpec } from '../jobset/spec.js';
import { flag, int32, keyedList, listOf, object, oneOf } from '../schema/fields.js';
import { optional, rules, text } from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import { TRAINER_API } from './labels.js';
import { metadataOf, nameOf } from './patches.js';

/** A runtime may be edited in any part, as each TrainJob keeps its own copy. */
function withoutTransitionRules(key: string, value: unknown): unknown {
  if (key === 'description')
    return String(value).replace(/ (It|They) cannot be changed\.| While the JobSet is .*/, '');
  if (key !== 'x-kubernetes-validations') return value;
  const kept = (value as { rule: string }[]).filter(({ rule }) => !rule.includes('oldSelf'));
  return kept.length > 0 ? kept : undefined;
}

const editableJobSetSpec = Type.Unsafe<JobSetSpec>(
  JSON.parse(JSON.stringify(jobSetSpec, withoutTransitionRules)) as object,
);

const injectionTarget = object('Containers of one replicated job.', {
  jobName: nameOf('The replicated job.'),
  containerNames: listOf('Its containers or init containers.', text('A name.', { maxLength: 63 }), {
    minItems: 1,
    maxItems: 8,
  }),
});

const torch = object('Gives the trainer the PET_ variables that torchrun reads.', {
  envInjection: optional(
    object('Gives those variables to other containers too.', {
      targets: optional(keyedList('The containers.', 'jobName', injectionTarget, { maxItems: 16 })),
    }),
  ),
});

const mpi = object('Gives the replicated jobs launcher and node an SSH key and a hostfile.', {
  numProcPerNode: optional(
    int32("The slots of each node. 1 stands for the node's GPUs, if it has any.", { default: 1 }),
  ),
  mpiImplementation: optional(oneOf('Only OpenMPI.', ['OpenMPI', ''], { default: 'OpenMPI' })),
  sshAuthMountPath: optional(
    text('Where the key is mounted.', { default: '/root/.ssh', maxLength: 4096 }),
  ),
  runLauncherAsNode: optional(flag('Counts the launcher as one of the nodes.', { default: false })),
});

const flux = object("Runs the trainer's command as a job of a Flux instance on the nodes.", {
  numProcPerNode: optional(int32('The tasks on each node.', { default: 1, minimum: 1 })),
});

const mlPolicy = object(
  'How many nodes train, and how they find each other.',
  {
    numNodes: optional(int32('The Pods of the trainer, unless the TrainJob says. By default, 1.')),
    torch: optional(torch),
    mpi: optional(mpi),
    flux: optional(flux),
    jax: optional(object("Gives the trainer JAX's coordinator and process numbers.", {})),
    xgboost: optional(object("Gives the trainer XGBoost's tracker and task numbers.", {})),
  },
  rules([
    '[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost), has(self.flux)].filter(x, x).size() <= 1',
    'takes only one of torch, mpi, jax, xgboost and flux',
  ]),
);

const networkTopology = object("Volcano's constraint on the network between the Nodes.", {
  mode: optional(oneOf('Whether it must hold.', ['hard', 'soft'], { default: 'hard' })),
  highestTierAllowed: optional(Type.Integer({ description: 'The widest tier.', minimum: 0 })),
  highestTierName: optional(text('The widest tier, by name.', { maxLength: 253 })),
});

const podGroupPolicy = object('The gang scheduler to make a PodGroup for.', {
  coscheduling: optional(
    object('The coscheduling plugin of scheduler-plugins.', {
      scheduleTimeoutSeconds: optional(
        int32('How long placed Pods wait for the rest.', { default: 60 }),
      ),
    }),
  ),
  volcano: optional(object('Volcano.', { networkTopology: optional(networkTopology) })),
});

const schema = object('A template for TrainJobs.', {
  spec: optional(
    object('What its TrainJobs run.', {
      mlPolicy: optional(mlPolicy),
      podGroupPolicy: optional(podGroupPolicy),
      template: optional(
        object('The JobSet of each TrainJob.', {
          metadata: metadataOf('the JobSet'),
          spec: optional(editableJobSetSpec),
        }),
      ),
    }),
  ),
});

export type TrainingRuntime = ObjectOf<typeof schema>;
export type TrainingRuntimeSpec = NonNullable<TrainingRuntime['spec']>;
export type MLPolicy = NonNullable<TrainingRuntimeSpec['mlPolicy']>;

export const TrainingRuntime = defineResource({
  ...TRAINER_API,
  kind: 'TrainingRuntime',
  plural: 'trainingruntimes',
  namespaced: true,
  schema,
});

export const ClusterTrainingRuntime = defineResource({
  ...TRAINER_API,
  kind: 'ClusterTrainingRuntime',
  plural: 'clustertrainingruntimes',
  namespaced: false,
  schema,
});
