import { JobSet } from '@headway-k8s/api';
import { Job } from '@headway-k8s/core';
import { podScript } from '../harness/index.js';

export const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';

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

function metadataFor(name, { queue = 'main', labels = {}, metadata = {} }) {
  return { name, labels: { ...(queue && { [QUEUE_LABEL]: queue }), ...labels }, ...metadata };
}

const jobSpec = ({ pods = 1, ...pod }) => ({
  parallelism: pods,
  completions: pods,
  template: podTemplate(pod),
});

export function job(name, options = {}) {
  return { kind: 'Job', metadata: metadataFor(name, options), spec: jobSpec(options) };
}

export function replicatedJob(name, { replicas = 1, ...options } = {}) {
  return { name, replicas, template: { spec: jobSpec(options) } };
}

export function jobSet(name, options = {}) {
  const spec = { replicatedJobs: [replicatedJob('main', options)] };
  return { kind: 'JobSet', metadata: metadataFor(name, options), spec };
}

export const KINDS = { Job, JobSet };

export const FRAMEWORKS = [
  { kind: 'Job', make: job, templateOf: ({ spec }) => spec.template },
  {
    kind: 'JobSet',
    make: jobSet,
    templateOf: ({ spec }) => spec.replicatedJobs[0].template.spec.template,
  },
];
