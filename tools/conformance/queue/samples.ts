// What each sample must come to, worked out from its text and from Kueue's rules.

export type Amounts = Record<string, number>;
const Mi = 2 ** 20;

export interface PodSet {
  readonly name: string;
  /** The path of its Pod template in the job. */
  readonly template: string;
  readonly count: number;
  readonly minCount?: number;
  /** How many Pods get quota, if not all. */
  readonly granted?: number;
  /** What one Pod is charged. */
  readonly each: Amounts;
}

export interface Story {
  /** The sample that has its queues. */
  readonly setup: string;
  readonly podSets: readonly PodSet[];
  /** What it mounts and does not make. */
  readonly objects?: readonly object[];
  /** Its Pods would end by themselves, perhaps before they are looked at. */
  readonly sleeps?: boolean;
  /** The one pod set whose exit ends it, if not all. */
  readonly endedBy?: string;
  /** It never ends, so it is deleted. */
  readonly isEndless?: boolean;
  /** It has `cpu: 0.5`, which upstream's CRD takes only in quotes. */
  readonly hasBareFraction?: boolean;
  /** It is an MPIJob of `v2beta1`, which Training's own CRD does not serve. */
  readonly needsMpiCrd?: boolean;
}

const USUAL = 'admin--single-clusterqueue-setup.yaml';
const QUICK_START = 'getting-started--quick-start-setup.yaml';
export const FAIR_ADMISSION = 'admission-fs--admission-fair-sharing-setup.yaml';
export const SHARED_QUOTA = 'admin--shared-quota-setup.yaml';
const PROVISIONING = 'provisioning--provisioning-setup.yaml';
const TOPOLOGY = 'tas--sample-queues.yaml';

/** Queues that must turn active. */
export const SETUPS = [USUAL, QUICK_START, SHARED_QUOTA];
export const FEATURE_SETUPS = [
  FAIR_ADMISSION,
  PROVISIONING,
  TOPOLOGY,
  'tas--sample-gpu-queues.yaml',
];

const SMALL = { cpu: 1, memory: 200 * Mi };

export const main = (count: number, each: Amounts, more = {}): PodSet[] => [
  { name: 'main', template: 'spec.template', count, each, ...more },
];

const replicas = (field: string, type: string, count: number, each: Amounts): PodSet => ({
  name: type.toLowerCase(),
  template: `spec.${field}.${type}.template`,
  count,
  each,
});

const replicated = (name: string, index: number, each: Amounts): PodSet => ({
  name,
  template: `spec.replicatedJobs.${index}.template.spec.template`,
  count: 1,
  each,
});

const rayNodes = (spec: string, head: Amounts, worker: Amounts): PodSet[] => [
  { name: 'head', template: `${spec}.headGroupSpec.template`, count: 1, each: head },
  { name: 'small-group', template: `${spec}.workerGroupSpecs.0.template`, count: 1, each: worker },
];

const SLEEPER: Story = { setup: FAIR_ADMISSION, podSets: main(1, { cpu: 3 }), isEndless: true };

export const STORIES: Record<string, Story> = {
  'admission-fs--lq-a-simple-job.yaml': SLEEPER,
  'admission-fs--lq-b-simple-job.yaml': SLEEPER,
  'getting-started--quick-start-job.yaml': {
    setup: QUICK_START,
    podSets: main(3, SMALL),
    sleeps: true,
  },
  'jobs--ray-cluster-sample.yaml': {
    setup: USUAL,
    podSets: rayNodes('spec', { cpu: 1, memory: 2e9 }, { cpu: 1, memory: 1e9 }),
    isEndless: true,
  },
  'jobs--ray-job-sample.yaml': {
    setup: USUAL,
    podSets: [
      ...rayNodes('spec.rayClusterSpec', { cpu: 1 }, { cpu: 1 }),
      {
        name: 'submitter',
        template: 'spec.submitterPodTemplate',
        count: 1,
        each: { cpu: 0.5, memory: 200 * Mi },
      },
    ],
    objects: [
      {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: 'ray-job-code-sample' },
        data: { 'sample_code.py': '' },
      },
    ],
    endedBy: 'submitter',
  },
  'jobs--sample-cronjob.yaml': { setup: USUAL, podSets: main(3, SMALL) },
  'jobs--sample-jaxjob.yaml': {
    setup: USUAL,
    podSets: [replicas('jaxReplicaSpecs', 'Worker', 2, SMALL)],
  },
  // The queue has nine CPUs.
  'jobs--sample-job-partial-admission.yaml': {
    setup: USUAL,
    podSets: main(20, SMALL, { minCount: 5, granted: 9 }),
  },
  'jobs--sample-jobset.yaml': {
    setup: USUAL,
    podSets: [replicated('workers', 0, SMALL), replicated('driver', 1, { ...SMALL, cpu: 2 })],
    sleeps: true,
  },
  'jobs--sample-mpijob.yaml': {
    setup: USUAL,
    podSets: [
      replicas('mpiReplicaSpecs', 'Launcher', 1, { cpu: 1, memory: 1024 * Mi }),
      replicas('mpiReplicaSpecs', 'Worker', 2, { cpu: 1, memory: 1024 * Mi }),
    ],
    endedBy: 'launcher',
    needsMpiCrd: true,
  },
  'jobs--sample-paddlejob.yaml': {
    setup: USUAL,
    podSets: [replicas('paddleReplicaSpecs', 'Worker', 2, { cpu: 1, memory: 256 * Mi })],
  },
  'jobs--sample-tfjob.yaml': {
    setup: USUAL,
    podSets: [
      replicas('tfReplicaSpecs', 'PS', 1, SMALL),
      replicas('tfReplicaSpecs', 'Worker', 2, SMALL),
    ],
    endedBy: 'worker',
  },
  'jobs--sample-xgboostjob.yaml': {
    setup: USUAL,
    podSets: [
      replicas('xgbReplicaSpecs', 'Master', 1, { cpu: 0.5, memory: 256 * Mi }),
      replicas('xgbReplicaSpecs', 'Worker', 2, { cpu: 0.5, memory: 256 * Mi }),
    ],
    // Its workers would outlive its master and keep the quota, so all its Pods exit.
    hasBareFraction: true,
  },
};

/** A sample that is only seen to run. */
export interface Feature {
  readonly setup: string;
  readonly workloads?: number;
  readonly isProvisioned?: boolean;
  /** How many racks its Pods must span. */
  readonly racks?: number;
}

export const FEATURES: Record<string, Feature> = {
  'jobs--ray-job-autoscaling-sample.yaml': { setup: USUAL },
  'jobs--sample-scalable-job.yaml': { setup: USUAL },
  'pods-kueue--kueue-pod.yaml': { setup: USUAL },
  'provisioning--sample-job.yaml': { setup: PROVISIONING, isProvisioned: true },
  'serving-workloads--sample-deployment.yaml': { setup: USUAL, workloads: 3 },
  'serving-workloads--sample-statefulset.yaml': { setup: USUAL },
  'tas--sample-job-required.yaml': { setup: TOPOLOGY, racks: 1 },
  'tas--sample-job-unconstrained.yaml': { setup: TOPOLOGY, racks: 1 },
};

export const RACK = 'cloud.provider.com/topology-rack';

const SPOT_TAINT = { key: 'spot', value: 'true', effect: 'NoSchedule' };

export const NODES = [
  { name: 'on-demand', labels: { 'node-type': 'on-demand' } },
  { name: 'spot', labels: { 'node-type': 'spot' } },
  { name: 'tainted', labels: { 'instance-type': 'spot' }, taints: [SPOT_TAINT] },
  ...['r1', 'r2'].map((name) => ({
    name,
    labels: {
      'cloud.provider.com/node-group': 'tas-group',
      'cloud.provider.com/topology-block': 'b1',
      [RACK]: name,
    },
  })),
];
