// A job of each kind, from a few facts about it.
import { QueueLabel } from '@headway-k8s/api';
import { GPU, RACK, type Team } from './teams.js';

export interface DemoJob {
  readonly team: Team;
  readonly name: string;
  readonly pods: number;
  /** For each Pod. */
  readonly gpus: number;
  /** By default, the team's. */
  readonly queue?: string | false;
  readonly priority?: 'low' | 'high';
  /** What its Pods do, as in the annotations under `simulate.headway.dev/`. */
  readonly script?: Readonly<Record<string, string>>;
  /** More fields of its main container, and of its Pods. */
  readonly container?: object;
  readonly pod?: object;
}

function manifest(apiVersion: string, kind: string, job: DemoJob, spec: object) {
  const { team, name, queue = team, priority } = job;
  const labels = {
    ...(queue && { [QueueLabel.queueName]: queue }),
    ...(priority && { 'kueue.x-k8s.io/priority-class': priority }),
  };
  return { apiVersion, kind, metadata: { namespace: team, name, labels }, spec };
}

const resourcesOf = ({ gpus }: DemoJob) => ({
  limits: { [GPU]: gpus, cpu: 2 + 8 * gpus, memory: `${8 + 64 * gpus}Gi` },
});

function template(job: DemoJob, containerName: string) {
  const { team, name, script, container, pod } = job;
  const steps = Object.entries({ 'run-for': 'forever', ...script });
  const annotations = {
    ...Object.fromEntries(steps.map(([key, value]) => [`simulate.headway.dev/${key}`, value])),
    'kueue.x-k8s.io/podset-preferred-topology': RACK,
  };
  const main = {
    name: containerName,
    image: `registry.example.com/${team}/${name}:v2`,
    resources: resourcesOf(job),
    ...container,
  };
  return {
    metadata: { annotations },
    spec: { restartPolicy: 'Never', containers: [main], ...pod },
  };
}

const jobSpec = (job: DemoJob) => ({
  parallelism: job.pods,
  completions: job.pods,
  completionMode: 'Indexed',
  backoffLimit: 0,
  template: template(job, 'trainer'),
});

export const batchJob = (job: DemoJob) => manifest('batch/v1', 'Job', job, jobSpec(job));

export const jobSet = (job: DemoJob, more: object = {}) =>
  manifest('jobset.x-k8s.io/v1alpha2', 'JobSet', job, {
    replicatedJobs: [{ name: 'workers', template: { spec: jobSpec(job) } }],
    ...more,
  });

export function pyTorchJob(job: DemoJob, runPolicy: object = {}) {
  const replicas = (count: number) => ({
    replicas: count,
    restartPolicy: 'OnFailure',
    template: template({ ...job, pod: { ...job.pod, restartPolicy: undefined } }, 'pytorch'),
  });
  return manifest('kubeflow.org/v1', 'PyTorchJob', job, {
    runPolicy,
    pytorchReplicaSpecs: {
      Master: replicas(1),
      ...(job.pods > 1 && { Worker: replicas(job.pods - 1) }),
    },
  });
}

/** `pods` counts its workers. */
export function rayJob(job: DemoJob) {
  const withoutGpus = { ...job, gpus: 0 };
  return manifest('ray.io/v1', 'RayJob', job, {
    entrypoint: `python ${job.name}.py`,
    shutdownAfterJobFinishes: true,
    submitterPodTemplate: template(withoutGpus, 'submitter'),
    rayClusterSpec: {
      headGroupSpec: { template: template(withoutGpus, 'ray') },
      workerGroupSpecs: [{ groupName: 'gpu', replicas: job.pods, template: template(job, 'ray') }],
    },
  });
}

/** Its runtime has its Pod template, so it has no script. */
export function trainJob(job: DemoJob) {
  return manifest('trainer.kubeflow.org/v1alpha1', 'TrainJob', job, {
    runtimeRef: { name: 'torch-distributed' },
    trainer: {
      numNodes: job.pods,
      command: ['sleep', 'infinity'],
      resourcesPerNode: resourcesOf(job),
    },
  });
}
