// The jobs of a storm. Every Pod asks for one CPU, so that quota can be checked by counting.
import * as api from '@headway-k8s/api';
import { Job, type Kind } from '@headway-k8s/core';
import { podScript } from '@headway-k8s/testing';

export const JOB_LABEL = 'example.com/job';
/** Neither it nor its Pods ever die, as that could end a job that is meant to stay stuck. */
export const SAFE_NODE = 'node-1';

/** What a job does if it is left alone. One that `overruns` fails at its deadline. */
export type Fate = 'succeeds' | 'fails' | 'overruns';

export interface Order {
  readonly name: string;
  readonly fate: Fate;
  readonly runSeconds: number;
  /** Whether it is to delete itself after its end. */
  readonly hasTtl?: boolean;
  readonly queue?: string;
  readonly isUrgent?: boolean;
  /** Keeps its Pods from starting, for this reason. */
  readonly stuck?: string;
}

export interface Shape {
  readonly kind: Kind;
  readonly fates: readonly Fate[];
  readonly takesTtl: boolean;
  specOf(order: Order): object;
}

const ALL_FATES = ['succeeds', 'succeeds', 'succeeds', 'fails', 'overruns'] as const;
const FOR_EVER = { runFor: 'forever' };

const scriptOf = ({ fate, runSeconds, stuck }: Order) => ({
  stuck,
  ...(fate === 'overruns'
    ? FOR_EVER
    : { runFor: `${runSeconds}s`, exitCode: fate === 'fails' ? 1 : 0 }),
});
const deadlineOf = ({ fate, runSeconds }: Order) => ({
  activeDeadlineSeconds: fate === 'overruns' ? runSeconds + 3 : undefined,
});
const ttlOf = ({ hasTtl }: Order) => ({ ttlSecondsAfterFinished: hasTtl ? 3 : undefined });

const template = ({ name, stuck }: Order, container: string, script: object, spec = {}) => ({
  metadata: { labels: { [JOB_LABEL]: name }, annotations: podScript(script) },
  spec: {
    containers: [{ name: container, image: 'image', resources: { requests: { cpu: '1' } } }],
    ...(stuck && { nodeSelector: { 'kubernetes.io/hostname': SAFE_NODE } }),
    ...spec,
  },
});
const ONCE = { restartPolicy: 'Never' };

const jobSpec = (order: Order, pods = 1) => ({
  parallelism: pods,
  completions: pods,
  backoffLimit: 0,
  ...deadlineOf(order),
  template: template(order, 'main', scriptOf(order), ONCE),
});

export const batchJob = (pods: number): Shape => ({
  kind: Job,
  fates: ALL_FATES,
  takesTtl: false,
  specOf: (order) => jobSpec(order, pods),
});

const jobSet: Shape = {
  kind: api.JobSet,
  fates: ALL_FATES,
  takesTtl: true,
  specOf: (order) => ({
    replicatedJobs: [{ name: 'main', replicas: 2, template: { spec: jobSpec(order) } }],
    ...ttlOf(order),
  }),
};

/** The `head` decides the job's end. A `peer` runs until it is cleaned up. */
function training(
  kind: Kind,
  prefix: string,
  container: string,
  [head, peer]: string[],
  more = {},
) {
  const replica = (order: Order, script: object, replicas = 1) => ({
    replicas,
    ...ONCE,
    template: template(order, container, script),
  });
  const specOf = (order: Order) => ({
    [`${prefix}ReplicaSpecs`]: {
      [head]: replica(order, scriptOf(order), peer ? 1 : 2),
      ...(peer && { [peer]: replica(order, FOR_EVER) }),
    },
    runPolicy: { cleanPodPolicy: 'Running', ...deadlineOf(order), ...ttlOf(order) },
    ...more,
  });
  return { kind, fates: ALL_FATES, takesTtl: true, specOf } satisfies Shape;
}

const rayClusterSpec = (order: Order, workers: number, headScript: object = FOR_EVER) => ({
  rayVersion: '2.52.1',
  headGroupSpec: { template: template(order, 'ray', headScript) },
  workerGroupSpecs: [
    { groupName: 'small', replicas: workers, template: template(order, 'ray', FOR_EVER) },
  ],
});

const rayJob = (submissionMode: string, fates: Shape['fates'], more: Shape['specOf']): Shape => ({
  kind: api.RayJob,
  fates,
  takesTtl: false,
  specOf: (order) => ({
    submissionMode,
    entrypoint: order.name,
    shutdownAfterJobFinishes: true,
    rayClusterSpec: rayClusterSpec(order, 1),
    ...deadlineOf(order),
    ...more(order),
  }),
});

export const RAY_WORKERS = 2;
export const rayCluster: Shape = {
  kind: api.RayCluster,
  fates: [],
  takesTtl: false,
  specOf: (order) => rayClusterSpec(order, RAY_WORKERS),
};
export const pyTorchJob = training(api.PyTorchJob, 'pytorch', 'pytorch', ['Master', 'Worker']);
export const xgBoostJob = training(api.XGBoostJob, 'xgb', 'xgboost', ['Master', 'Worker']);

/** By the operator that runs them. */
export const FAMILIES: Shape[][] = [
  [batchJob(1), jobSet, jobSet],
  [
    pyTorchJob,
    xgBoostJob,
    training(api.TFJob, 'tf', 'tensorflow', ['Worker', 'PS']),
    training(api.MPIJob, 'mpi', 'mpi', ['Launcher', 'Worker']),
    training(api.JAXJob, 'jax', 'jax', ['Worker']),
    training(api.PaddleJob, 'paddle', 'paddle', ['Master', 'Worker']),
    training(api.MXJob, 'mx', 'mxnet', ['Scheduler', 'Worker'], { jobMode: 'MXTrain' }),
  ],
  [
    rayJob('HTTPMode', ['succeeds'], () => ({})),
    rayJob('K8sJobMode', ALL_FATES, (order) => ({
      submitterConfig: { backoffLimit: 0 },
      submitterPodTemplate: template(order, 'submit', scriptOf(order), ONCE),
    })),
  ],
];

export const JOB_KINDS = [...new Set(FAMILIES.flat().map(({ kind }) => kind))];

export function manifestOf(shape: Shape, order: Order, namespace: string) {
  const labels = {
    [JOB_LABEL]: order.name,
    'kueue.x-k8s.io/queue-name': order.queue,
    'kueue.x-k8s.io/priority-class': order.isUrgent ? 'urgent' : undefined,
  };
  return { metadata: { name: order.name, namespace, labels }, spec: shape.specOf(order) };
}

const hasCondition = ({ status }, ...types: string[]) =>
  status?.conditions?.some((one) => types.includes(one.type) && one.status === 'True');

/** How a job of any kind has ended, if it has. */
export function endOf(job): 'succeeded' | 'failed' | undefined {
  const { jobDeploymentStatus: state, jobStatus } = job.status ?? {};
  if (state === 'Complete') return jobStatus === 'SUCCEEDED' ? 'succeeded' : 'failed';
  if (state === 'Failed' || hasCondition(job, 'Failed')) return 'failed';
  return hasCondition(job, 'Complete', 'Completed', 'Succeeded') ? 'succeeded' : undefined;
}
