import {
  JAXJob,
  JobSet,
  MPIJob,
  MPIJobV2,
  MXJob,
  PaddleJob,
  PyTorchJob,
  RayCluster,
  RayJob,
  RayService,
  TFJob,
  TrainingRuntime,
  TrainJob,
  XGBoostJob,
} from '@headway-k8s/api';
import { defineKind, Job, Pod } from '@headway-k8s/core';
import { Deployment, LeaderWorkerSet, StatefulSet } from '@headway-k8s/jobs';
import { podScript } from './index.js';
import { kindNameOf } from './kinds.js';

export const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';
/** On the Pods of the jobs that frameworks.ts makes, with the job's name. */
export const JOB_LABEL = 'example.com/job';

export function podTemplate({ cpu = '1', script = undefined, spec = {} } = {}) {
  const container = {
    name: 'main',
    image: 'busybox',
    command: ['sleep', 'infinity'],
    // Kueue's Workload CRD fills in the protocol.
    ports: [{ containerPort: 8080 }],
    resources: { requests: { cpu } },
  };
  return {
    ...(script && { metadata: { annotations: podScript(script) } }),
    spec: { restartPolicy: 'Never', containers: [container], ...spec },
  };
}

export function metadataFor(
  name,
  { queue = 'main', labels = {}, annotations = undefined, metadata = {} },
) {
  return {
    name,
    labels: { ...(queue && { [QUEUE_LABEL]: queue }), ...labels },
    annotations,
    ...metadata,
  };
}

const jobSpec = ({ pods = 1, ...pod }) => ({
  parallelism: pods,
  completions: pods,
  template: podTemplate(pod),
});

export function job(name, options = {}) {
  return { kind: 'Job', metadata: metadataFor(name, options), spec: jobSpec(options) };
}

/** A Pod that is queued by itself. With `group` and `total`, one of a group. */
export function pod(name, { group = undefined, total = undefined, ...options } = {}) {
  const { metadata: own, spec } = podTemplate(options);
  const { labels, annotations, ...metadata } = metadataFor(name, options);
  const ofGroup = (key, value) => group && { [`kueue.x-k8s.io/pod-group-${key}`]: String(value) };
  return {
    kind: 'Pod',
    metadata: {
      ...metadata,
      labels: { ...labels, [JOB_LABEL]: name, ...ofGroup('name', group) },
      annotations: { ...annotations, ...own?.annotations, ...ofGroup('total-count', total) },
    },
    spec,
  };
}

/** A Deployment or a StatefulSet. */
export function serving(kind, name, { replicas = 1, ...options } = {}) {
  const matchLabels = { [JOB_LABEL]: name };
  const { metadata, spec } = podTemplate({ ...options, spec: { restartPolicy: 'Always' } });
  const template = { metadata: { ...metadata, labels: matchLabels }, spec };
  return {
    kind,
    metadata: metadataFor(name, options),
    spec: { replicas, selector: { matchLabels }, template },
  };
}

export function replicatedJob(name, { replicas = 1, ...options } = {}) {
  return { name, replicas, template: { spec: jobSpec(options) } };
}

export function jobSet(name, options = {}) {
  const spec = { replicatedJobs: [replicatedJob('main', options)] };
  return { kind: 'JobSet', metadata: metadataFor(name, options), spec };
}

/** Keeps a Pod terminating, with its containers running, until it is scripted again. */
export const SLOW_TO_STOP = {
  script: { stopAfter: '10m' },
  spec: { terminationGracePeriodSeconds: 600 },
};

export const PENDING = { QuotaReserved: 'False/Pending' };
export const RELEASED = {
  ...PENDING,
  Admitted: 'False/NoReservation',
  Evicted: 'True/Deactivated',
};

/** A kind that no operator has heard of. */
const Sweep = defineKind({
  group: 'example.com',
  version: 'v1',
  kind: 'Sweep',
  plural: 'sweeps',
  namespaced: true,
});

export const KINDS = {
  Job,
  JobSet,
  RayJob,
  RayCluster,
  RayService,
  PyTorchJob,
  TFJob,
  MPIJob,
  MPIJobV2,
  XGBoostJob,
  JAXJob,
  PaddleJob,
  MXJob,
  TrainJob,
  TrainingRuntime,
  Sweep,
  Pod,
  Deployment,
  StatefulSet,
  LeaderWorkerSet,
};

export const kindOf = (job) => KINDS[kindNameOf(job)];
