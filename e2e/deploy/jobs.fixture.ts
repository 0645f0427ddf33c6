// Running jobs of each operator, queued, and confined as Pod Security's `restricted` asks.
const QUEUED = { 'kueue.x-k8s.io/queue-name': 'main' };
const QUEUE_API = 'kueue.x-k8s.io/v1beta2';

function template(name: string, command = ['sleep', 'infinity']) {
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  return {
    spec: {
      terminationGracePeriodSeconds: 1,
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [
        { name, image: 'job', command, securityContext, resources: { requests: { cpu: '1' } } },
      ],
    },
  };
}

export const QUEUES = [
  {
    apiVersion: QUEUE_API,
    kind: 'ResourceFlavor',
    metadata: { name: 'linux' },
    spec: {
      nodeLabels: { 'kubernetes.io/os': 'linux' },
      tolerations: [{ key: 'spot', operator: 'Exists' }],
    },
  },
  {
    apiVersion: QUEUE_API,
    kind: 'ClusterQueue',
    metadata: { name: 'all' },
    spec: {
      namespaceSelector: {},
      resourceGroups: [
        {
          coveredResources: ['cpu', 'memory'],
          flavors: [
            {
              name: 'linux',
              resources: ['cpu', 'memory'].map((name) => ({ name, nominalQuota: '1Ti' })),
            },
          ],
        },
      ],
    },
  },
  {
    apiVersion: QUEUE_API,
    kind: 'LocalQueue',
    metadata: { name: 'main' },
    spec: { clusterQueue: 'all' },
  },
];

export const jobSet = (name: string, labels: object = QUEUED) => ({
  apiVersion: 'jobset.x-k8s.io/v1alpha2',
  kind: 'JobSet',
  metadata: { name, labels },
  spec: {
    failurePolicy: {
      maxRestarts: 1,
      restartStrategy: 'Recreate',
      rules: [{ action: 'FailJobSet' }],
    },
    replicatedJobs: [{ name: 'main', template: { spec: { template: template('main') } } }],
  },
});

export const pyTorchJob = (name: string, container = 'pytorch') => ({
  apiVersion: 'kubeflow.org/v1',
  kind: 'PyTorchJob',
  metadata: { name, labels: QUEUED },
  spec: {
    runPolicy: { suspend: true },
    pytorchReplicaSpecs: Object.fromEntries(
      ['Master', 'Worker'].map((type) => [type, { replicas: 1, template: template(container) }]),
    ),
  },
});

/** A head that runs any job for ever, and repeats its caller's token as a job's log might. */
const DASHBOARD = `let job;
require('node:http').createServer((request, reply) => {
  const token = request.headers['x-ray-authorization'];
  if (token !== 'Bearer ' + process.env.RAY_AUTH_TOKEN) return reply.writeHead(403).end();
  if (request.method === 'POST') return reply.end(JSON.stringify(job = { submission_id: 'id', job_id: 'id' }));
  if (!job) return reply.writeHead(404).end('Job id does not exist');
  reply.end(JSON.stringify({ status: 'RUNNING', message: 'the driver printed ' + token }));
}).listen(8265)`;

export const rayJob = (name: string) => ({
  apiVersion: 'ray.io/v1',
  kind: 'RayJob',
  metadata: { name, labels: QUEUED },
  spec: {
    entrypoint: 'python train.py',
    submissionMode: 'HTTPMode',
    shutdownAfterJobFinishes: true,
    rayClusterSpec: {
      rayVersion: '2.52.0',
      authOptions: { mode: 'token' },
      headGroupSpec: {
        rayStartParams: {},
        template: {
          ...template('ray', [process.execPath, '-e', DASHBOARD]),
          metadata: { annotations: { 'ray.io/overwrite-container-cmd': 'true' } },
        },
      },
    },
  },
});

/** Each makes its operator add a container or a Pod of its own. */
export function jobsWithHelpers() {
  const head = { rayStartParams: {}, template: template('ray') };
  const worker = { groupName: 'workers', replicas: 1, minReplicas: 1, maxReplicas: 1, ...head };
  const ray = (kind, name, spec) => ({ apiVersion: 'ray.io/v1', kind, metadata: { name }, spec });
  const replicas = (types, container) =>
    Object.fromEntries(types.map((type) => [type, { replicas: 1, template: template(container) }]));
  const training = (kind, name, spec) => ({
    apiVersion: 'kubeflow.org/v1',
    kind,
    metadata: { name },
    spec,
  });
  const job = { entrypoint: 'python train.py', rayClusterSpec: { headGroupSpec: head } };
  return [
    training('PyTorchJob', 'torch', {
      pytorchReplicaSpecs: replicas(['Master', 'Worker'], 'pytorch'),
    }),
    training('MPIJob', 'mpi', { mpiReplicaSpecs: replicas(['Launcher', 'Worker'], 'mpi') }),
    ray('RayCluster', 'scaled', {
      enableInTreeAutoscaling: true,
      headGroupSpec: head,
      workerGroupSpecs: [worker],
    }),
    ray('RayJob', 'submitted', job),
    ray('RayJob', 'sidecar', { ...job, submissionMode: 'SidecarMode' }),
  ];
}

export const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };
