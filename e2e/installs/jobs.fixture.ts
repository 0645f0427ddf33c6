import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { emptyFolder } from '../packages/npm.fixture.js';

const pod = (name: string) => ({
  metadata: { annotations: { 'simulate.headway.dev/run-for': '0s' } },
  spec: {
    restartPolicy: 'Never',
    containers: [{ name, image: 'job', resources: { limits: { cpu: '1' } } }],
  },
});
const object = (apiVersion: string, kind: string, name: string, spec = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const KUEUE = 'kueue.x-k8s.io/v1beta2';
const flavors = [{ name: 'plain', resources: [{ name: 'cpu', nominalQuota: 1 }] }];

/** For each operator, a job that cannot finish without it. */
const JOBS = {
  jobset: [
    object('jobset.x-k8s.io/v1alpha2', 'JobSet', 'set', {
      replicatedJobs: [{ name: 'workers', template: { spec: { template: pod('worker') } } }],
    }),
  ],
  training: [
    object('kubeflow.org/v1', 'PyTorchJob', 'torch', {
      pytorchReplicaSpecs: {
        Master: { replicas: 1, restartPolicy: 'Never', template: pod('pytorch') },
      },
    }),
  ],
  ray: [
    object('ray.io/v1', 'RayJob', 'ray', {
      entrypoint: 'true',
      submissionMode: 'HTTPMode',
      rayClusterSpec: {
        headGroupSpec: { template: { spec: { containers: [{ name: 'ray', image: 'ray' }] } } },
      },
    }),
  ],
  queue: [
    object(KUEUE, 'ResourceFlavor', 'plain'),
    object(KUEUE, 'ClusterQueue', 'all', {
      namespaceSelector: {},
      resourceGroups: [{ coveredResources: ['cpu'], flavors }],
    }),
    object(KUEUE, 'LocalQueue', 'team', { clusterQueue: 'all' }),
    object(
      'batch/v1',
      'Job',
      'queued',
      { suspend: true, template: pod('worker') },
      { labels: { 'kueue.x-k8s.io/queue-name': 'team' } },
    ),
  ],
};

export function jobFileFor(operator: keyof typeof JOBS) {
  const path = join(emptyFolder(), 'job.json');
  writeFileSync(path, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: JOBS[operator] }));
  return path;
}
