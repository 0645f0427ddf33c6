import { draftOf, podRequests, usesGpu, type Draft, type PodSpec } from '@headway-k8s/core';
import {
  KUBECTL_DELIVERY_REQUESTS,
  restrictedSecurityContext,
  type EnvVar,
} from '@headway-k8s/jobs';
import { variables } from '../../spec/framework.js';
import type { DefaultedJob, ReplicaGroup } from '../../spec/job.js';

const CONFIG_DIR = '/etc/mpi';
export const KUBECTL_DIR = '/opt/kube';
export const REMOTE_SHELL = 'kubexec.sh';

const CONFIG_MOUNT = { name: 'mpi-job-config', mountPath: CONFIG_DIR };
const KUBECTL_MOUNT = { name: 'mpi-job-kubectl', mountPath: KUBECTL_DIR };

export const configName = (job: DefaultedJob) => `${job.name}-config`;

export function launcherAccount(job: DefaultedJob): string {
  const written = job.group('Launcher')?.template.spec.serviceAccountName ?? '';
  return written === '' ? job.nameOf('Launcher') : written;
}

/** Whether a group has a GPU. A launcher that has one also runs MPI processes. */
export function hasGpu({ template }: ReplicaGroup): boolean {
  return usesGpu(podRequests(template.spec));
}

export function launcherEnv(launcher: ReplicaGroup): EnvVar[] {
  const shell = `${CONFIG_DIR}/${REMOTE_SHELL}`;
  const intel = variables({ I_MPI_HYDRA_BOOTSTRAP: 'rsh', I_MPI_HYDRA_BOOTSTRAP_EXEC: shell });
  return [
    ...variables({
      OMPI_MCA_plm_rsh_agent: shell,
      OMPI_MCA_orte_default_hostfile: `${CONFIG_DIR}/hostfile`,
    }),
    // Without these, NVIDIA's runtime would give a launcher that requests no GPU every GPU on the
    // Node.
    ...(hasGpu(launcher)
      ? []
      : variables({ NVIDIA_VISIBLE_DEVICES: '', NVIDIA_DRIVER_CAPABILITIES: '' })),
    ...intel.filter(({ name }) => !launcher.main?.env?.some((own) => own.name === name)),
  ];
}

function configVolume(job: DefaultedJob, files: readonly string[]) {
  const items = files.map((key) => ({ key, path: key, mode: key.endsWith('.sh') ? 0o555 : 0o444 }));
  return { name: CONFIG_MOUNT.name, configMap: { name: configName(job), items } };
}

export function finishWorker(pod: Draft<PodSpec>, job: DefaultedJob): void {
  const main = pod.containers.find(({ name }) => name === job.group('Worker')?.main?.name);
  if (!main) return;
  if (!main.command?.length) Object.assign(main, { command: ['sleep'], args: ['365d'] });
  main.volumeMounts = [...(main.volumeMounts ?? []), CONFIG_MOUNT];
  pod.volumes = [...(pod.volumes ?? []), configVolume(job, [REMOTE_SHELL])];
}

export function finishLauncher(
  pod: Draft<PodSpec>,
  job: DefaultedJob,
  deliveryImage: string,
): void {
  const [main] = pod.containers;
  if (!main) return;
  const delivery = {
    name: 'kubectl-delivery',
    image: deliveryImage,
    securityContext: restrictedSecurityContext(main),
    imagePullPolicy: 'IfNotPresent',
    env: variables({ TARGET_DIR: KUBECTL_DIR, NAMESPACE: job.object.metadata.namespace }),
    volumeMounts: [KUBECTL_MOUNT, CONFIG_MOUNT],
    resources: { requests: KUBECTL_DELIVERY_REQUESTS, limits: KUBECTL_DELIVERY_REQUESTS },
  };
  pod.serviceAccountName = launcherAccount(job);
  pod.initContainers = [...(pod.initContainers ?? []), draftOf(delivery)];
  main.volumeMounts = [...(main.volumeMounts ?? []), KUBECTL_MOUNT, CONFIG_MOUNT];
  pod.volumes = [
    ...(pod.volumes ?? []),
    { name: KUBECTL_MOUNT.name, emptyDir: {} },
    configVolume(job, [REMOTE_SHELL, 'hostfile', 'discover_hosts.sh']),
  ];
}
