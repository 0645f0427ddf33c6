// Jobs that run until a file of their name appears on the desk. Each that is queued takes one GPU.
const QUEUE_API = 'kueue.x-k8s.io/v1beta2';
export const GPU = 'nvidia.com/gpu';
const SMALL = { requests: { cpu: '200m', memory: '256Mi' } };
const WITH_GPU = { requests: { ...SMALL.requests, [GPU]: 1 }, limits: { [GPU]: 1 } };

/** Ray clusters that Kueue charges less than we do. */
export const UNDERCHARGED = {
  limited: { redis: true, head: { limits: { cpu: 1, memory: '1Gi', [GPU]: 1 } } },
  clamped: { replicas: 0 },
};

export const SHARED = [
  {
    apiVersion: QUEUE_API,
    kind: 'ResourceFlavor',
    metadata: { name: 'linux' },
    spec: {
      nodeLabels: { 'kubernetes.io/os': 'linux' },
      tolerations: [{ key: 'spot', operator: 'Exists' }],
    },
  },
  { apiVersion: QUEUE_API, kind: 'WorkloadPriorityClass', metadata: { name: 'urgent' }, value: 9 },
  { apiVersion: QUEUE_API, kind: 'Cohort', metadata: { name: 'idle' }, spec: {} },
];

export function queuesOf(team: string, gpus: number) {
  const quotas = { cpu: 100, memory: '100Gi', [GPU]: gpus };
  const resources = Object.entries(quotas).map(([name, nominalQuota]) => ({ name, nominalQuota }));
  const spec = {
    namespaceSelector: {},
    preemption: { withinClusterQueue: 'LowerPriority' },
    resourceGroups: [
      { coveredResources: Object.keys(quotas), flavors: [{ name: 'linux', resources }] },
    ],
  };
  return [
    { apiVersion: QUEUE_API, kind: 'ClusterQueue', metadata: { name: team }, spec },
    {
      apiVersion: QUEUE_API,
      kind: 'LocalQueue',
      metadata: { name: 'main' },
      spec: { clusterQueue: team },
    },
  ];
}

const podOf = (desk: string, container: object, more = {}) => ({
  spec: {
    ...more,
    terminationGracePeriodSeconds: 1,
    volumes: [{ name: 'desk', hostPath: { path: desk } }],
    containers: [
      { image: 'job', volumeMounts: [{ name: 'desk', mountPath: '/desk' }], ...container },
    ],
  },
});

export function jobsAt(desk: string) {
  const queued = (apiVersion: string, kind: string, name: string, spec: object) => ({
    apiVersion,
    kind,
    spec,
    metadata: { name, labels: { 'kueue.x-k8s.io/queue-name': 'main' } },
  });
  const worker = (job: string, name: string, resources: object, env?: object[]) => {
    const command = ['sh', '-c', `until [ -e /desk/${job} ]; do sleep 2; done`];
    return podOf(desk, { name, command, resources, env }, { restartPolicy: 'Never' });
  };
  const rayNode = (resources: object, ready: object) => ({
    rayStartParams: {},
    template: podOf(desk, {
      name: 'ray',
      resources,
      readinessProbe: { ...ready, periodSeconds: 3 },
      livenessProbe: { exec: { command: ['true'] }, periodSeconds: 3600 },
    }),
  });
  const headOf = (resources: object) => rayNode(resources, { tcpSocket: { port: 8265 } });

  return {
    job(name: string) {
      const env = ['first', 'last'].map((value) => ({ name: 'REPEATED', value }));
      return queued('batch/v1', 'Job', name, { template: worker(name, 'main', WITH_GPU, env) });
    },

    jobSet: (name: string) =>
      queued('jobset.x-k8s.io/v1alpha2', 'JobSet', name, {
        replicatedJobs: Object.entries({ lead: WITH_GPU, rest: SMALL }).map(
          ([role, resources]) => ({
            name: role,
            template: { spec: { template: worker(name, 'main', resources) } },
          }),
        ),
      }),

    pyTorchJob: (name: string) =>
      queued('kubeflow.org/v1', 'PyTorchJob', name, {
        pytorchReplicaSpecs: {
          Master: { replicas: 1, template: worker(name, 'pytorch', WITH_GPU) },
          Worker: { replicas: 1, template: worker(name, 'pytorch', SMALL) },
        },
      }),

    /** Kueue cannot queue this version of the kind. */
    mpiJob: (name: string) => ({
      apiVersion: 'kubeflow.org/v1',
      kind: 'MPIJob',
      metadata: { name },
      spec: {
        mpiReplicaSpecs: {
          Launcher: { replicas: 1, template: worker(name, 'mpi', SMALL) },
          Worker: { replicas: 1, template: worker('never', 'mpi', SMALL) },
        },
      },
    }),

    rayJob: (name: string, submissionMode = 'K8sJobMode') =>
      queued('ray.io/v1', 'RayJob', name, {
        entrypoint: name,
        submissionMode,
        shutdownAfterJobFinishes: true,
        rayClusterSpec: { headGroupSpec: headOf(WITH_GPU) },
      }),

    /** It is restarted if its head has the hash of another spec. With Redis, it has a finalizer. */
    rayCluster: (name: string, { redis = false, head = WITH_GPU, replicas = 1 } = {}) =>
      queued('ray.io/v1', 'RayCluster', name, {
        upgradeStrategy: { type: 'Recreate' },
        gcsFaultToleranceOptions: redis ? { redisAddress: '127.0.0.1:6379' } : undefined,
        headGroupSpec: headOf(head),
        workerGroupSpecs: [
          {
            groupName: 'workers',
            replicas,
            minReplicas: 1,
            maxReplicas: 1,
            ...rayNode(SMALL, { exec: { command: ['true'] } }),
          },
        ],
      }),
  };
}

export const unqueued = (job) => ({ ...job, metadata: { name: job.metadata.name } });

export function urgent(job) {
  const labels = { ...job.metadata.labels, 'kueue.x-k8s.io/priority-class': 'urgent' };
  return { ...job, metadata: { ...job.metadata, labels } };
}
