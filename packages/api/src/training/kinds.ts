import type { KubeObject } from '@headway-k8s/core';
import type { TProperties } from 'typebox';
import { flag, int32, listOf, object, oneOf, optional, text } from '../schema/fields.js';
import {
  defineResource,
  WAIT_COLUMN,
  type ObjectOf,
  type ResourceDefinition,
} from '../schema/resource.js';
import { elasticBounds, metrics, replicaSpecs, runPolicy, status } from './fields.js';
import type { RunPolicy, TrainingStatus } from './fields.js';

/** A job of any of the kinds of `kubeflow.org`. */
export interface TrainingJob extends KubeObject {
  readonly spec?: { readonly runPolicy?: RunPolicy };
  readonly status?: TrainingStatus;
}

interface Options<Spec> extends Partial<
  Pick<ResourceDefinition, 'version' | 'includes' | 'sibling'>
> {
  /** The replica map whose workers `kubectl scale` changes. */
  readonly scales?: keyof Spec & string;
  /** Further keywords of the spec's schema. */
  readonly keywords?: Readonly<Record<string, unknown>>;
}

export function trainingKind<Spec extends TProperties>(
  kind: string,
  what: string,
  spec: Spec,
  { scales, keywords, ...definition }: Options<Spec> = {},
) {
  return defineResource({
    group: 'kubeflow.org',
    version: 'v1',
    ...definition,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
    schema: object(what, {
      spec: optional(object('What to run.', { runPolicy: optional(runPolicy), ...spec }, keywords)),
      status: optional(status),
    }),
    columns: [
      { name: 'State', type: 'string', jsonPath: '.status.conditions[-1:].type' },
      WAIT_COLUMN,
    ],
    scale: scales && {
      specReplicasPath: `.spec.${scales}.Worker.replicas`,
      statusReplicasPath: '.status.replicaStatuses.Worker.active',
      labelSelectorPath: '.status.replicaStatuses.Worker.selector',
    },
  });
}

const rendezvousSetting = object('One setting.', {
  key: optional(text('Its name.')),
  value: optional(text('Its value.')),
});

export const PyTorchJob = trainingKind(
  'PyTorchJob',
  'Distributed training with PyTorch.',
  {
    pytorchReplicaSpecs: replicaSpecs('Master and Worker'),
    nprocPerNode: optional(
      text('Processes in each Pod: a number, auto, cpu or gpu. The default is auto.'),
    ),
    elasticPolicy: optional(
      object('Lets workers come and go under torchrun.', {
        ...elasticBounds,
        rdzvBackend: optional(text('The rendezvous backend. The default is c10d.')),
        rdzvHost: optional(text('The rendezvous host. By default, the first worker.')),
        rdzvPort: optional(
          int32("The rendezvous port. By default, the workers'.", { minimum: 1, maximum: 65_535 }),
        ),
        rdzvId: optional(text('The name of the rendezvous.')),
        rdzvConf: optional(listOf('Further rendezvous settings.', rendezvousSetting)),
        standalone: optional(flag('Let torchrun start a rendezvous of its own, for one Pod.')),
        nProcPerNode: optional(int32('Deprecated: use spec.nprocPerNode.', { minimum: 1 })),
        metrics: metrics('With any, a HorizontalPodAutoscaler scales the workers.'),
      }),
    ),
  },
  { scales: 'pytorchReplicaSpecs' },
);
export type PyTorchJob = ObjectOf<typeof PyTorchJob.schema>;

export const TFJob = trainingKind('TFJob', 'Distributed training with TensorFlow.', {
  tfReplicaSpecs: replicaSpecs('Chief or Master, PS, Worker and Evaluator'),
  successPolicy: optional(
    oneOf('Without a chief, the job succeeds with its first worker; or with AllWorkers.', [
      '',
      'AllWorkers',
    ]),
  ),
  enableDynamicWorker: optional(flag('Workers know only the parameter servers, and may fail.')),
});
export type TFJob = ObjectOf<typeof TFJob.schema>;

export const XGBoostJob = trainingKind('XGBoostJob', 'Distributed training with XGBoost.', {
  xgbReplicaSpecs: replicaSpecs('Master and Worker'),
});
export type XGBoostJob = ObjectOf<typeof XGBoostJob.schema>;

export const JAXJob = trainingKind(
  'JAXJob',
  'Distributed training with JAX.',
  { jaxReplicaSpecs: replicaSpecs('Worker') },
  { scales: 'jaxReplicaSpecs' },
);
export type JAXJob = ObjectOf<typeof JAXJob.schema>;

export const PaddleJob = trainingKind(
  'PaddleJob',
  'Distributed training with PaddlePaddle.',
  {
    paddleReplicaSpecs: replicaSpecs('Master and Worker'),
    elasticPolicy: optional(
      object('Bounds on the workers and their restarts.', {
        ...elasticBounds,
        metrics: metrics('Not supported: it is refused.'),
      }),
    ),
  },
  { scales: 'paddleReplicaSpecs' },
);
export type PaddleJob = ObjectOf<typeof PaddleJob.schema>;

export const MXJob = trainingKind('MXJob', 'Distributed training or tuning with MXNet.', {
  jobMode: oneOf('Without a Scheduler, MXTrain ends with its workers and MXTune with its Tuner.', [
    'MXTrain',
    'MXTune',
  ]),
  mxReplicaSpecs: replicaSpecs('Scheduler, Server, Worker, TunerTracker, TunerServer and Tuner'),
});
export type MXJob = ObjectOf<typeof MXJob.schema>;
