// The launcher's Job and the workers' Pods.
import { TrainingLabel } from '@headway-k8s/api';
import { controllerReference, DEFAULT_CONTAINER, draftOf } from '@headway-k8s/core';
import type { Container, Draft, Job, Manifest, Pod, PodSpec } from '@headway-k8s/core';
import type { EnvVar } from '@headway-k8s/jobs';
import { variables } from '../spec/framework.js';
import type { ReplicaGroup } from '../spec/job.js';
import { mpiSelector } from './children.js';
import type { MpiJobContext } from './context.js';
import type { MpiJob } from './framework.js';
import { configMapName, CONFIG_FILES, secretName, SSH_FILES } from './ssh-objects.js';

type ManifestContext = Pick<MpiJobContext, 'job' | 'settings'>;
type Volume = NonNullable<Draft<PodSpec>['volumes']>[number];

/** On a launcher that was made before its workers were ready. */
export const MADE_EARLY = 'training.headway.dev/made-before-workers';

const ROOT_SSH = '/root/.ssh';
const CONFIG_PATH = '/etc/mpi';
const HOSTFILE = `${CONFIG_PATH}/hostfile`;
/** A worker's name may take a moment to resolve. */
const SSH_ARGUMENTS = '-o ConnectionAttempts=10';
const SSHD = ['/usr/sbin/sshd', '-De'];

function implementationVariables({ spec: { mpiImplementation, slotsPerWorker = 1 } }: MpiJob) {
  switch (mpiImplementation) {
    case 'Intel':
      return variables({
        I_MPI_HYDRA_HOST_FILE: HOSTFILE,
        I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS: SSH_ARGUMENTS,
        I_MPI_PERHOST: slotsPerWorker,
      });
    case 'MPICH':
      return variables({ HYDRA_HOST_FILE: HOSTFILE, HYDRA_LAUNCH_EXTRA_ARGS: SSH_ARGUMENTS });
    default:
      return variables({
        OMPI_MCA_orte_keep_fqdn_hostnames: 'true',
        OMPI_MCA_orte_default_hostfile: HOSTFILE,
        OMPI_MCA_plm_rsh_args: SSH_ARGUMENTS,
        OMPI_MCA_orte_set_default_slots: slotsPerWorker,
      });
  }
}

/** A launcher that runs no rank would otherwise see all its Node's GPUs. */
const NO_GPUS: readonly EnvVar[] = [
  { name: 'NVIDIA_VISIBLE_DEVICES' },
  { name: 'NVIDIA_DRIVER_CAPABILITIES' },
];

function mount(spec: Draft<PodSpec>, main: Draft<Container>, volume: Volume, mountPath: string) {
  const { name } = volume;
  const mounts = (main.volumeMounts ??= []);
  (spec.volumes ??= []).push(volume);
  if (!mounts.some((one) => one.name === name && one.mountPath === mountPath))
    mounts.push({ name, mountPath });
}

/** What the launcher's Pod and the workers have in common. */
function podOf({ job, settings: { gang } }: ManifestContext, group: ReplicaGroup, name: string) {
  const role = group.type.toLowerCase();
  const spec = draftOf(group.template.spec);
  const main = spec.containers[0] as Draft<Container>;
  Object.assign(spec, { hostname: name, subdomain: job.name, restartPolicy: group.restartPolicy });
  if (spec.hostNetwork) spec.dnsPolicy = 'ClusterFirstWithHostNet';
  if (gang && !spec.schedulerName) spec.schedulerName = gang.name;
  main.env = [...(main.env ?? []), { name: 'K_MPI_JOB_ROLE', value: role }];

  const path = job.spec.sshAuthMountPath || ROOT_SSH;
  // ssh refuses a key that others can read. Any user but root has to copy it first.
  const defaultMode = path === ROOT_SSH ? 0o600 : undefined;
  const secret = { secretName: secretName(job), defaultMode, items: draftOf(SSH_FILES) };
  mount(spec, main, { name: 'ssh-auth', secret }, path);

  const member = gang?.membership(job.name, role);
  const { labels, annotations } = group.template.metadata ?? {};
  const own = { ...mpiSelector(job), [TrainingLabel.role]: role };
  const metadata = {
    labels: { ...labels, ...member?.labels, ...own } as Record<string, string>,
    annotations: { [DEFAULT_CONTAINER]: main.name, ...annotations, ...member?.annotations },
  };
  return { metadata, spec, main };
}

export function workerManifest(
  context: ManifestContext,
  group: ReplicaGroup,
  index: number,
): Manifest<Pod> {
  const { job, settings } = context;
  const { namespace = '' } = job.object.metadata;
  const name = job.nameOf(group.type, index);
  const { metadata, spec, main } = podOf(context, group, name);
  metadata.labels[TrainingLabel.index] = String(index + Number(job.spec.runLauncherAsWorker ?? 0));
  if (!main.command?.length && !main.args?.length) main.command = SSHD;
  // Intel MPI and MPICH reach the launcher by its bare host name.
  const domain = `${job.name}.${namespace}.svc.${settings.clusterDomain ?? 'cluster.local'}`;
  spec.dnsConfig = { ...spec.dnsConfig, searches: [...(spec.dnsConfig?.searches ?? []), domain] };
  const ownerReferences = [controllerReference(job.object)];
  return { metadata: { ...metadata, name, namespace, ownerReferences }, spec };
}

export function launcherManifest(
  context: ManifestContext,
  group: ReplicaGroup,
  { areWorkersReady }: { readonly areWorkersReady: boolean },
): Manifest<Job> {
  const { job } = context;
  const name = job.nameOf(group.type);
  const { metadata, spec, main } = podOf(context, group, name);
  const { runLauncherAsWorker } = job.spec;
  if (runLauncherAsWorker) metadata.labels[TrainingLabel.index] = '0';
  main.env?.push(
    ...draftOf([...implementationVariables(job), ...(runLauncherAsWorker ? [] : NO_GPUS)]),
  );
  const configMap = { name: configMapName(job), items: draftOf(CONFIG_FILES) };
  mount(spec, main, { name: 'mpi-job-config', configMap }, CONFIG_PATH);

  return {
    metadata: {
      name,
      namespace: job.object.metadata.namespace,
      labels: { app: job.name },
      annotations: areWorkersReady ? undefined : { [MADE_EARLY]: 'true' },
      ownerReferences: [controllerReference(job.object)],
    },
    // The TTL is the operator's to apply. A launcher that went before its end was seen would run again.
    spec: {
      backoffLimit: job.runPolicy.backoffLimit,
      podReplacementPolicy: 'Failed',
      template: { metadata, spec },
    },
  };
}
