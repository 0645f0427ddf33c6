// What Trainer would give a TrainJob's Pods, worked out from the two manifests.
import assert from 'node:assert/strict';
import { same } from '../compare.js';
import { numbersOf } from '../queue/objects.js';
import { isTuning, podPatchesOf } from './jobs.js';

const RANK = "metadata.annotations['batch.kubernetes.io/job-completion-index']";
export const STEP = 'jobset.sigs.k8s.io/replicatedjob-name';

const gpusOf = ({ spec }) => Number(spec.trainer.resourcesPerNode?.limits?.['nvidia.com/gpu'] ?? 0);
const nodesOf = ({ spec }) => spec.trainer.numNodes ?? 1;

function policyVariables(job, runtime, step: string) {
  const { torch, jax, xgboost, mpi } = runtime.spec.mlPolicy;
  const { name } = job.metadata;
  const head = `${name}-node-0-0.${name}`;
  const nodes = nodesOf(job);
  if (jax)
    return {
      JAX_NUM_PROCESSES: nodes,
      JAX_PROCESS_ID: RANK,
      JAX_COORDINATOR_ADDRESS: `${head}:29500`,
    };
  if (xgboost) {
    const tracker = { DMLC_TRACKER_URI: head, DMLC_TRACKER_PORT: 29500 };
    return { ...tracker, DMLC_TASK_ID: RANK, DMLC_NUM_WORKER: nodes * (gpusOf(job) || 1) };
  }
  if (torch) {
    const cpus = job.spec.trainer.resourcesPerNode?.requests?.cpu ?? 1;
    const size = { PET_NNODES: nodes, PET_NPROC_PER_NODE: gpusOf(job) ? 'auto' : cpus };
    const master = !isTuning(runtime) && { PET_MASTER_ADDR: head, PET_MASTER_PORT: 29500 };
    return { ...size, PET_NODE_RANK: RANK, ...master };
  }
  if (!mpi || step !== 'launcher') return {};
  return {
    OMPI_MCA_orte_default_hostfile: '/etc/mpi/hostfile',
    OMPI_MCA_orte_keep_fqdn_hostnames: true,
    OMPI_MCA_orte_set_default_slots: gpusOf(job) || 1,
    OMPI_MCA_plm_rsh_args: '-o ConnectionAttempts=10',
  };
}

function checkCommand({ command, args }, job, runtime) {
  const { trainer } = job.spec;
  if (runtime.spec.mlPolicy.flux) {
    const own = [...(trainer.command ?? []), ...(trainer.args ?? [])];
    return same('the command', command, ['/bin/bash', '/etc/flux-config/entrypoint.sh', ...own]);
  }
  same('the arguments', args, trainer.args);
  if (!isTuning(runtime)) return same('the command', command, trainer.command);
  // With two GPUs on one node, it is the runtime's own, less its data set.
  const [{ command: own }] =
    runtime.spec.template.spec.replicatedJobs.at(-1).template.spec.template.spec.containers;
  const { name } = job.metadata;
  const words = own
    .filter((word) => !word.startsWith('dataset'))
    .map((word) => word.replace('localhost', `${name}-node-0-0.${name}`));
  return same('the command', command, words);
}

/** `pods` are those of the nodes and the launcher. */
export function checkPods(job, runtime, pods) {
  const { trainer } = job.spec;
  const isMpi = runtime.spec.mlPolicy.mpi !== undefined;
  const indexes = (count) => Array.from({ length: count }, (_, index) => `node-0-${index}`);
  const hosts = isMpi ? [...indexes(nodesOf(job) - 1), 'launcher-0-0'] : indexes(nodesOf(job));
  const { name } = job.metadata;
  same(
    'the hosts',
    pods.map(({ spec }) => `${spec.hostname}.${spec.subdomain}`).sort(),
    hosts.map((host) => `${name}-${host}.${name}`).sort(),
  );
  for (const { metadata, spec, status } of pods) {
    const step = metadata.labels[STEP];
    const container = spec.containers.find((one) => one.name === 'node');
    assert.equal(status.phase, 'Running');
    const given = (trainer.env ?? []).map(({ name, value }) => [name, value]);
    const wanted = [...given, ...Object.entries(policyVariables(job, runtime, step))];
    same(
      `the variables of ${step}`,
      Object.fromEntries(
        container.env
          .filter((one) => one.name !== 'JOB_COMPLETION_INDEX')
          .map(({ name, value, valueFrom }) => [name, value ?? valueFrom.fieldRef.fieldPath]),
      ),
      Object.fromEntries(wanted.map(([name, value]) => [name, String(value)])),
    );
    same(
      'the limits',
      numbersOf(container.resources.limits),
      numbersOf(trainer.resourcesPerNode?.limits),
    );
    if (!isMpi || step === 'launcher') checkCommand(container, job, runtime);
    const paths = container.volumeMounts.map(({ mountPath }) => mountPath);
    const patched = podPatchesOf(job)
      .filter((patch) => patch.name === step)
      .flatMap(({ pod }) => pod.containers?.flatMap(({ volumeMounts = [] }) => volumeMounts) ?? []);
    const ofMpi = isMpi ? [runtime.spec.mlPolicy.mpi.sshAuthMountPath] : [];
    for (const path of [...ofMpi, ...patched.map(({ mountPath }) => mountPath)])
      assert(paths.includes(path), `${step} does not mount ${path}`);
  }
  return isMpi
    ? hosts.map((host) => `${name}-${host}.${name} slots=${gpusOf(job) || 1}\n`).join('')
    : undefined;
}
