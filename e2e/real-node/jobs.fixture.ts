// Jobs that BusyBox can run.
const labels = { 'kueue.x-k8s.io/queue-name': 'main' };

function template(name: string, script: string | undefined, more = {}) {
  const command = script && ['sh', '-ec', script];
  const resources = { requests: { cpu: '10m' } };
  return {
    spec: {
      terminationGracePeriodSeconds: 1,
      containers: [{ name, image: 'busybox', command, resources, ...more }],
    },
  };
}

const listen = (port: string) => `nc -l -p ${port}`;
const send = (words: string, address: string) =>
  `until echo "${words}" | nc ${address}; do sleep 1; done`;

export const queuedJob = (namespace: string) => ({
  metadata: { name: 'held', namespace, labels },
  spec: { template: { spec: { ...template('main', 'true').spec, restartPolicy: 'Never' } } },
});

/** The server ends once it has the client's greeting. Then both do as `after` says. */
export function jobSet(name: string, after = 'true') {
  const scripts = {
    server: listen('7000'),
    client: send('hello', `${name}-server-0-0.${name} 7000`),
  };
  const replicatedJobs = Object.entries(scripts).map(([role, script]) => ({
    name: role,
    template: { spec: { template: template('main', `${script}; ${after}`) } },
  }));
  return {
    apiVersion: 'jobset.x-k8s.io/v1alpha2',
    kind: 'JobSet',
    metadata: { name, labels },
    spec: { replicatedJobs },
  };
}

/** The worker reaches the master as PyTorch would, by the variables that it is given. */
export function pyTorchJob(name: string, after = 'true') {
  const replica = (script: string) => ({
    replicas: 1,
    template: template('pytorch', `${script}; ${after}`),
  });
  return {
    apiVersion: 'kubeflow.org/v1',
    kind: 'PyTorchJob',
    metadata: { name, labels },
    spec: {
      pytorchReplicaSpecs: {
        Master: replica(listen('$MASTER_PORT')),
        Worker: replica(send('rank $RANK of $WORLD_SIZE', '$MASTER_ADDR $MASTER_PORT')),
      },
    },
  };
}

/** The image's `ray` serves nothing for the usual probes to ask. */
export function rayCluster(name: string) {
  const probe = { exec: { command: ['true'] }, periodSeconds: 20, timeoutSeconds: 60 };
  const container = { image: 'ray', readinessProbe: probe, livenessProbe: probe };
  const group = { template: template('ray', undefined, container) };
  return {
    apiVersion: 'ray.io/v1',
    kind: 'RayCluster',
    metadata: { name },
    spec: {
      headGroupSpec: group,
      workerGroupSpecs: [
        { groupName: 'workers', replicas: 1, minReplicas: 1, maxReplicas: 1, ...group },
      ],
    },
  };
}
