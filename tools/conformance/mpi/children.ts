// An MPIJob's children as mpi-operator v0.8.2 makes them, worked out from the manifest alone.
import { ownerOf, same } from '../compare.js';

const LABEL = 'training.kubeflow.org/';
const HOSTFILE = '/etc/mpi/hostfile';
const HOSTFILE_VARIABLES = {
  OpenMPI: 'OMPI_MCA_orte_default_hostfile',
  Intel: 'I_MPI_HYDRA_HOST_FILE',
  MPICH: 'HYDRA_HOST_FILE',
};

export const workersOf = ({ metadata, spec }) =>
  Array.from(
    { length: spec.mpiReplicaSpecs.Worker?.replicas ?? 0 },
    (_, index) => `${metadata.name}-worker-${index}`,
  );

export const isLauncher = ({ metadata }) => metadata.labels[`${LABEL}job-role`] === 'launcher';

function checkPod({ metadata, spec }, pod, type: string, hostname: string) {
  const [written] = spec.mpiReplicaSpecs[type].template.spec.containers;
  const [main] = pod.spec.containers;
  const variables = Object.fromEntries(main.env.map(({ name, value }) => [name, value]));
  const mounted = (name) => main.volumeMounts.find((one) => one.name === name)?.mountPath;
  const isSshd = type === 'Worker' && !written.command && !written.args;
  const hostfileVariable = HOSTFILE_VARIABLES[spec.mpiImplementation ?? 'OpenMPI'];
  same(
    hostname,
    {
      address: [pod.spec.hostname, pod.spec.subdomain],
      labels: ['job-name', 'operator-name'].map((key) => pod.metadata.labels[LABEL + key]),
      run: [main.image, main.command, main.args],
      role: variables.K_MPI_JOB_ROLE,
      key: [
        mounted('ssh-auth'),
        pod.spec.volumes.find(({ name }) => name === 'ssh-auth').secret.secretName,
      ],
      hostfile: [mounted('mpi-job-config'), variables[hostfileVariable]],
    },
    {
      address: [hostname, metadata.name],
      labels: [metadata.name, 'mpi-operator'],
      run: [written.image, isSshd ? ['/usr/sbin/sshd', '-De'] : written.command, written.args],
      role: type.toLowerCase(),
      key: [spec.sshAuthMountPath ?? '/root/.ssh', `${metadata.name}-ssh`],
      hostfile: type === 'Launcher' ? ['/etc/mpi', HOSTFILE] : [null, null],
    },
  );
}

/** The second argument has each kind of object in the job's namespace. */
export function checkChildren(job, { pods, jobs, services, configMaps, secrets }) {
  const { name, namespace, uid } = job.metadata;
  const { mpiImplementation = 'OpenMPI', slotsPerWorker = 1, runLauncherAsWorker } = job.spec;
  const own = (all) => all.filter((one) => ownerOf(one) === uid);
  const namesOf = (all) => own(all).map(({ metadata }) => metadata.name);
  same('its children', [pods, jobs, services, configMaps, secrets].map(namesOf), [
    workersOf(job).sort(),
    [`${name}-launcher`],
    [name],
    [`${name}-config`],
    [`${name}-ssh`],
  ]);
  for (const pod of own(pods)) checkPod(job, pod, 'Worker', pod.metadata.name);
  checkPod(job, pods.find(isLauncher), 'Launcher', `${name}-launcher`);

  const hosts = [...(runLauncherAsWorker ? [`${name}-launcher`] : []), ...workersOf(job)];
  const slots = `${mpiImplementation === 'OpenMPI' ? ' slots=' : ':'}${slotsPerWorker}`;
  const lines = hosts.map((host) => `${host}.${name}.${namespace}.svc${slots}\n`);
  same('the hostfile', own(configMaps)[0].data.hostfile, lines.join(''));
}
