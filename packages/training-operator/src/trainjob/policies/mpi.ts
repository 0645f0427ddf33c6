import { errorIf } from '@headway-k8s/core';
import { ancestorOf, containerOf, NODE, TRAINER } from '@headway-k8s/jobs';
import { sshKeyPair } from '../../mpi/ssh-key.js';
import { base64, gpusIn, hostOf, jobNamed, setVariables, trainerOf } from './policy.js';
import type { Policy, PolicyContext } from './policy.js';
import { mountVolume } from './volumes.js';

const LAUNCHER = 'launcher';
const PRIVATE_KEY = 'ssh-privatekey';
const PUBLIC_KEY = 'ssh-publickey';

const secretName = ({ name }: PolicyContext) => `${name}-mpi-ssh-auth`;
const configMapName = ({ name }: PolicyContext) => `${name}-mpi-hostfile`;

function slotsOf(context: PolicyContext): number {
  const { spec, runtime, jobSet } = context;
  const ofRuntime = runtime.mlPolicy?.mpi?.numProcPerNode ?? 1;
  const nodes = jobNamed(jobSet.spec.replicatedJobs, NODE);
  const gpus = gpusIn(nodes && containerOf(nodes, NODE)) || gpusIn(trainerOf(context)?.container);
  return spec.trainer?.numProcPerNode ?? (ofRuntime === 1 ? Math.max(1, gpus) : ofRuntime);
}

const launcherVariables = (slots: number) => ({
  OMPI_MCA_orte_default_hostfile: '/etc/mpi/hostfile',
  OMPI_MCA_orte_keep_fqdn_hostnames: 'true',
  OMPI_MCA_orte_set_default_slots: slots,
  OMPI_MCA_plm_rsh_args: '-o ConnectionAttempts=10',
});

function hostfileOf(context: PolicyContext): string {
  const hosts = context.runtime.mlPolicy?.mpi?.runLauncherAsNode ? [LAUNCHER, NODE] : [NODE];
  const slots = slotsOf(context);
  let text = '';
  for (const { name, replicas = 1, template } of context.jobSet.spec.replicatedJobs) {
    if (!hosts.includes(name)) continue;
    for (let job = 0; job < replicas; job++) {
      for (let pod = 0; pod < (template.spec.parallelism ?? 1); pod++)
        text += `${hostOf(context, name, job, pod)} slots=${slots}\n`;
    }
  }
  return text;
}

export const mpi: Policy = {
  field: 'mpi',
  reserved: Object.keys(launcherVariables(1)),
  takesNumProcPerNode: true,

  runtimeErrors({ mlPolicy, template }) {
    const launcher = jobNamed(template.spec.replicatedJobs, LAUNCHER);
    return errorIf(
      launcher && ancestorOf(launcher) === TRAINER && (mlPolicy?.numNodes ?? 1) > 1,
      'spec.mlPolicy.numNodes',
      "must be 1, as it counts the launcher's Pods and each would run the whole job; give the number in the TrainJob, or as the parallelism of node",
    );
  },

  errors({ spec, runtime, jobSet }) {
    const needed = runtime.mlPolicy?.mpi?.runLauncherAsNode ? [LAUNCHER, NODE] : [NODE];
    const missing = needed.find((name) => !jobNamed(jobSet.spec.replicatedJobs, name));
    return errorIf(
      missing && (spec.trainer?.numNodes ?? 1) > 1,
      'spec.trainer.numNodes',
      `must be 1, as the runtime has no replicated job ${missing ?? ''}`,
    );
  },

  apply(context) {
    const { sshAuthMountPath: mountPath = '/root/.ssh' } = context.runtime.mlPolicy?.mpi ?? {};
    for (const replicated of context.jobSet.spec.replicatedJobs) {
      if (![LAUNCHER, NODE].includes(replicated.name)) continue;
      const keys = [
        { key: PRIVATE_KEY, path: 'id_rsa', mode: 0o640 },
        { key: PUBLIC_KEY, path: 'id_rsa.pub', mode: 0o644 },
        { key: PUBLIC_KEY, path: 'authorized_keys', mode: 0o644 },
      ];
      const secret = { secretName: secretName(context), defaultMode: 0o400, items: keys };
      mountVolume(replicated, { name: 'mpi-ssh-auth', secret }, { mountPath });
      if (replicated.name !== LAUNCHER) continue;
      const items = [{ key: 'hostfile', path: 'hostfile', mode: 0o444 }];
      const configMap = { name: configMapName(context), items };
      mountVolume(replicated, { name: 'mpi-hostfile', configMap }, { mountPath: '/etc/mpi' });
      const container = containerOf(replicated, NODE);
      if (container)
        setVariables(container, launcherVariables(slotsOf(context)), context.spec.trainer?.env);
    }
  },

  configMap: (context) => ({
    name: configMapName(context),
    data: { hostfile: hostfileOf(context) },
  }),

  secret: (context) => ({
    name: secretName(context),
    content(seed) {
      const { privateKey, publicKey } = sshKeyPair(seed);
      const data = { [PRIVATE_KEY]: base64(privateKey), [PUBLIC_KEY]: base64(publicKey) };
      return { type: 'kubernetes.io/ssh-auth', immutable: true, data };
    },
  }),
};
