// A valid object of each kind that we serve, among queues that a second team shares.
// Its templates name the namespace of that team, which must come to nothing.
import { QueueLabel } from '@headway-k8s/api';
import { NOW } from './stage.js';

export const HOME = 'team';
export const OTHER = 'other';

const resources = { requests: { cpu: '1' }, limits: { cpu: '2' } };
const container = (name) => ({
  name,
  image: 'image',
  command: ['run'],
  args: ['it'],
  resources,
  env: [{ name: 'A', value: 'b' }],
  volumeMounts: [{ name: 'data', mountPath: '/data' }],
  securityContext: { runAsUser: 1, capabilities: { drop: ['ALL'] }, seccompProfile: {} },
});
const term = { matchExpressions: [{ key: 'zone', operator: 'In', values: ['a'] }] };

export const template = (name = 'main', port = { name: 'dashboard', containerPort: 8265 }) => ({
  metadata: { namespace: OTHER, labels: { app: 'a' }, annotations: { note: 'a' }, finalizers: [] },
  spec: {
    containers: [{ ...container(name), ports: [port], livenessProbe: {} }],
    initContainers: [{ name: 'init', image: 'image', restartPolicy: 'Always', resources }],
    volumes: [{ name: 'data', emptyDir: {} }],
    nodeSelector: { disk: 'ssd' },
    tolerations: [{ key: 'gpu', operator: 'Exists', effect: 'NoSchedule' }],
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] },
      },
    },
    restartPolicy: 'Never',
    serviceAccountName: 'default',
    priorityClassName: '',
    schedulerName: '',
    runtimeClassName: '',
    terminationGracePeriodSeconds: 1,
    schedulingGates: [],
    overhead: {},
    securityContext: {},
    hostNetwork: false,
  },
});

const named = (apiVersion, kind, name, namespace, rest = {}, labels = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, namespace, labels },
});
const job = (apiVersion, kind, spec) =>
  named(apiVersion, kind, 'job', HOME, { spec }, { [QueueLabel.queueName]: 'queue' });
const ofQueue = (kind, name, namespace, rest) =>
  named('kueue.x-k8s.io/v1beta2', kind, name, namespace, rest);

const batchSpec = { parallelism: 2, completions: 2, template: template() };
const batchJob = job('batch/v1', 'Job', { ...batchSpec, completionMode: 'Indexed' });

const jobSet = job('jobset.x-k8s.io/v1alpha2', 'JobSet', {
  replicatedJobs: [
    { name: 'a', replicas: 2, template: { metadata: { namespace: OTHER }, spec: batchSpec } },
  ],
  failurePolicy: { maxRestarts: 1, rules: [{ action: 'RestartJobSet' }] },
  coordinator: { replicatedJob: 'a' },
  volumeClaimPolicies: [{ templates: [{ metadata: { name: 'data' }, spec: {} }] }],
});
jobSet.spec.replicatedJobs[0].template.spec = { ...batchSpec, template: template() };
jobSet.spec.replicatedJobs[0].template.spec.template.spec.volumes = [{ name: 'b', emptyDir: {} }];

function training(kind, field, main, types, more = {}) {
  const port = { name: `${kind.toLowerCase()}-port`, containerPort: 2222 };
  const replicas = types.map((type) => [
    type,
    { replicas: type === 'Worker' ? 2 : 1, template: template(main, port) },
  ]);
  return job('kubeflow.org/v1', kind, { [field]: Object.fromEntries(replicas), ...more });
}

const headService = {
  metadata: { name: 'head', namespace: OTHER, labels: {}, annotations: {} },
  spec: {
    type: 'ClusterIP',
    externalName: '',
    selector: { app: 'a' },
    ports: [{ name: 'dashboard', port: 8265, targetPort: 8265 }],
  },
};
const rayClusterSpec = {
  rayVersion: '2.52.1',
  headGroupSpec: { template: template(), headService, rayStartParams: { resources: '{"a":1}' } },
  workerGroupSpecs: [{ groupName: 'small', replicas: 2, template: template() }],
};
const rayJobSpec = {
  entrypoint: 'run',
  shutdownAfterJobFinishes: true,
  rayClusterSpec,
  runtimeEnvYAML: 'pip: [a]',
  entrypointResources: '{"a":1}',
};
const submitted = { ...rayJobSpec, submitterPodTemplate: template() };

const quota = (flavor, more) => ({
  coveredResources: ['cpu'],
  flavors: [{ name: flavor, resources: [{ name: 'cpu', nominalQuota: 100, ...more }] }],
});
const clusterQueue = (name, limits) =>
  ofQueue('ClusterQueue', name, undefined, {
    spec: {
      cohortName: 'cohort',
      namespaceSelector: {},
      resourceGroups: [quota(name, limits)],
      preemption: { reclaimWithinCohort: 'Any', withinClusterQueue: 'LowerPriority' },
    },
  });
const workload = (name, namespace) =>
  ofQueue('Workload', name, namespace, {
    spec: { queueName: 'queue', podSets: [{ name: 'main', count: 2, template: template() }] },
  });

/** Its queue, in the same cohort, lends nothing. So it must be admitted, whatever else is wrong. */
export const BYSTANDER = workload('bystander', OTHER);

const TRAINER = 'trainer.kubeflow.org/v1alpha1';
const { volumes, affinity, tolerations } = template().spec;
const { volumeMounts, securityContext } = container('node');
const podPatch = {
  template: {
    spec: {
      volumes,
      affinity,
      tolerations,
      containers: [{ name: 'node', volumeMounts, securityContext }],
    },
  },
};
const trainer = {
  metadata: {
    namespace: OTHER,
    labels: { 'trainer.kubeflow.org/trainjob-ancestor-step': 'trainer' },
  },
  spec: { template: template('node') },
};
const runtime = (kind, namespace) =>
  named(TRAINER, kind, 'runtime', namespace, {
    spec: {
      mlPolicy: { torch: {} },
      template: { spec: { replicatedJobs: [{ name: 'node', template: trainer }] } },
    },
  });

const ready = { type: 'Ready', status: 'True', lastTransitionTime: new Date(NOW).toISOString() };
export const SURROUNDINGS = [
  named('v1', 'Node', 'node', undefined, { status: { conditions: [ready] } }),
  named('headway.dev/v1alpha1', 'NodeHistory', 'node', undefined, {
    spec: {
      failures: [
        {
          job: { kind: 'Job', namespace: HOME, name: 'gone', uid: 'gone' },
          tenant: HOME,
          pod: 'gone-0',
          reason: 'Error',
          startedAt: ready.lastTransitionTime,
          failedAt: ready.lastTransitionTime,
        },
      ],
    },
  }),
  ofQueue('Cohort', 'cohort', undefined, { spec: { resourceGroups: [quota(HOME)] } }),
  ofQueue('WorkloadPriorityClass', 'high', undefined, { value: 1 }),
  ofQueue('AdmissionCheck', 'check', undefined, { spec: { controllerName: 'example.com/check' } }),
  ofQueue('ProvisioningRequestConfig', 'nodes', undefined, {
    spec: { provisioningClassName: 'example.com' },
  }),
  ofQueue('Topology', 'hosts', undefined, {
    spec: { levels: [{ nodeLabel: 'kubernetes.io/hostname' }] },
  }),
  runtime('TrainingRuntime', HOME),
  runtime('ClusterTrainingRuntime', undefined),
  ...[HOME, OTHER].flatMap((team) => [
    named('v1', 'Namespace', team),
    named('v1', 'ServiceAccount', 'default', team),
    ofQueue('ResourceFlavor', team, undefined, { spec: { nodeLabels: { pool: team } } }),
    clusterQueue(team, team === OTHER ? { lendingLimit: 0 } : {}),
    ofQueue('LocalQueue', 'queue', team, { spec: { clusterQueue: team } }),
  ]),
];

export const HOME_WORKLOAD = workload('job', HOME);

export const JOBS = {
  Job: batchJob,
  JobSet: jobSet,
  PyTorchJob: training('PyTorchJob', 'pytorchReplicaSpecs', 'pytorch', ['Master', 'Worker']),
  TFJob: training('TFJob', 'tfReplicaSpecs', 'tensorflow', ['Worker']),
  MPIJob: training('MPIJob', 'mpiReplicaSpecs', 'mpi', ['Launcher', 'Worker']),
  MPIJobV2: {
    ...training('MPIJob', 'mpiReplicaSpecs', 'mpi', ['Launcher', 'Worker']),
    apiVersion: 'kubeflow.org/v2beta1',
  },
  XGBoostJob: training('XGBoostJob', 'xgbReplicaSpecs', 'xgboost', ['Master', 'Worker']),
  JAXJob: training('JAXJob', 'jaxReplicaSpecs', 'jax', ['Worker']),
  PaddleJob: training('PaddleJob', 'paddleReplicaSpecs', 'paddle', ['Worker']),
  MXJob: training('MXJob', 'mxReplicaSpecs', 'mxnet', ['Worker'], { jobMode: 'MXTrain' }),
  RayCluster: job('ray.io/v1', 'RayCluster', rayClusterSpec),
  RayJob: job('ray.io/v1', 'RayJob', submitted),
  RayCronJob: job('ray.io/v1', 'RayCronJob', {
    schedule: '* * * * *',
    jobTemplate: { ...rayJobSpec, submissionMode: 'HTTPMode' },
  }),
  RayService: job('ray.io/v1', 'RayService', {
    serveConfigV2: 'applications: [{name: a, import_path: "a:b"}]',
    serveService: { ...headService, metadata: { ...headService.metadata, name: 'serve' } },
    rayClusterConfig: {
      ...rayClusterSpec,
      headGroupSpec: { ...rayClusterSpec.headGroupSpec, headService: { spec: headService.spec } },
    },
  }),
  TrainJob: job(TRAINER, 'TrainJob', {
    runtimeRef: { kind: 'TrainingRuntime', name: 'runtime' },
    trainer: { numNodes: 2, env: [{ name: 'A', value: 'c' }], resourcesPerNode: resources },
    runtimePatches: [
      {
        manager: 'example.com/team',
        trainingRuntimeSpec: {
          template: { spec: { replicatedJobs: [{ name: 'node', template: { spec: podPatch } }] } },
        },
      },
    ],
  }),
  Workload: HOME_WORKLOAD,
};

/** The labels and annotations that an operator reads from a job or a Workload. */
export const LABELS = [
  ...Object.values(QueueLabel),
  ...['kueue.x-k8s.io/prebuilt-workload-name', 'ray.io/originated-from-crd'],
  ...['ray.io/originated-from-cr-name', 'ray.io/gang-scheduling-enabled', 'constructor'],
];
export const ANNOTATIONS = [
  ...['stall-timeout', 'stall-action', 'progress-timeout', 'priority-class-value'].map(
    (name) => `headway.dev/${name}`,
  ),
  ...['admission-gated-by', 'job-min-parallelism', 'job-completions-equal-parallelism'].map(
    (name) => `kueue.x-k8s.io/${name}`,
  ),
  ...['ft-enabled', 'external-storage-namespace', 'gcs-ft-deletion-timeout'].map(
    (name) => `ray.io/${name}`,
  ),
  ...[
    'ray.io/overwrite-container-cmd',
    'ray.io/enable-serve-service',
    'ray.io/initializing-timeout',
  ],
  ...['alpha.jobset.sigs.k8s.io/exclusive-topology', 'ray.headway.dev/skipped-ticks'],
  'constructor',
];

/** The JSON that operators keep on a job, which its owner can edit. */
export function recordsFor({ kind, metadata: { uid }, status }) {
  const own = { uid, version: 1 };
  const since = new Date(NOW).toISOString();
  const failures = { count: 2, countedAt: NOW, upTo: NOW, account: 'a', specHash: 'a' };
  const group = { failures, forming: [{ name: 'small-a', index: 0 }] };
  const wait = { uid, since, reason: 'NodeLost', message: 'a' };
  const ofOperator = {
    JobSet: {
      'waiting.headway.dev/jobset': wait,
      'jobset.headway.dev/succeeded': { ...own, restarts: 0, jobs: [{ name: 'a', indexes: [0] }] },
    },
    RayCluster: { 'ray.headway.dev/record': { ...own, groups: { 'worker/small': group } } },
    RayJob: {
      'waiting.headway.dev/ray': wait,
      'ray.headway.dev/submission': {
        ...own,
        head: 'a',
        at: since,
        cluster: status?.rayClusterName,
        startTime: status?.startTime,
      },
    },
    PyTorchJob: {
      'waiting.headway.dev/training': wait,
      'training.headway.dev/record': {
        ...own,
        launched: { Worker: 2 },
        succeeded: { Worker: [[0, 0]] },
        replacing: { 'job-worker-1': '' },
        failures: 1,
        restarts: 1,
        rounds: 3,
        lastRoundAt: NOW,
      },
    },
    Job: { 'waiting.headway.dev/queue': wait },
  }[kind];
  const added = { nodeSelector: ['pool'], tolerations: [{ key: 'a' }], labels: ['app'] };
  return (
    ofOperator && {
      ...ofOperator,
      'headway.dev/added-by-queue': Object.fromEntries(
        [{ Job: 'main', JobSet: 'a', PyTorchJob: 'worker' }[kind] ?? 'small'].map((podSet) => [
          podSet,
          { ...added, template: false, size: { granted: 1, was: [2] } },
        ]),
      ),
      'stall.headway.dev/record': {
        ...own,
        stall: { reason: 'NodeLost', since: NOW },
        spent: { NodeLost: 1 },
        countedTo: NOW,
        retries: 1,
        avoid: ['node'],
        action: { take: 'Retry', reason: 'NodeLost', message: 'a', at: NOW, pending: true },
      },
    }
  );
}
