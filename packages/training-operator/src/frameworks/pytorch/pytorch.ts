import { PyTorchJob } from '@headway-k8s/api';
import { errorIf } from '@headway-k8s/core';
import { restrictedSecurityContext, type EnvVar } from '@headway-k8s/jobs';
import { defineFramework, variables } from '../../spec/framework.js';
import type { DefaultedJob, Replica } from '../../spec/job.js';
import { oneReplica, workerBounds } from '../../spec/validate.js';
import { autoscalerUse, deleteAutoscaler, reconcileAutoscaler } from './autoscaler.js';

const headOf = (job: DefaultedJob) => (job.group('Master') ? 'Master' : 'Worker');

function processesPerPod({ spec }: DefaultedJob<PyTorchJob>): string | undefined {
  return spec.nprocPerNode ?? (spec.elasticPolicy?.nProcPerNode === undefined ? 'auto' : undefined);
}

/** The default, `auto`, gives way to the template's own value. */
function processesVariable(job: DefaultedJob<PyTorchJob>, { group }: Replica): EnvVar[] {
  const processes = processesPerPod(job);
  const hasOwn = group.main?.env?.some(({ name }) => name === 'PET_NPROC_PER_NODE');
  return variables({ PET_NPROC_PER_NODE: !(hasOwn && processes === 'auto') && processes });
}

function fixedRendezvous(job: DefaultedJob<PyTorchJob>, { group, index }: Replica): EnvVar[] {
  const head = headOf(job);
  if (head === 'Worker' && job.spec.elasticPolicy) return [];
  const port = job.group(head)?.port;
  const address = job.nameOf(head);
  const rank = group.type === head ? index : index + 1;
  const processes = /^\d+$/.test(processesPerPod(job) ?? '') ? Number(processesPerPod(job)) : 1;
  const all = variables({
    MASTER_PORT: port,
    PET_MASTER_PORT: port,
    MASTER_ADDR: address,
    PET_MASTER_ADDR: address,
    WORLD_SIZE: job.size * processes,
    RANK: rank,
    PET_NODE_RANK: rank,
  });
  // Upstream gives workers alone no rendezvous, so a manifest that sets any of one has its own.
  const hasOwn =
    head === 'Worker' && group.main?.env?.some((own) => all.some(({ name }) => name === own.name));
  return hasOwn ? [] : all;
}

function elasticRendezvous(job: DefaultedJob<PyTorchJob>): EnvVar[] {
  const policy = job.spec.elasticPolicy;
  if (!policy) return variables({ PET_NNODES: job.size });
  const {
    rdzvHost = job.nameOf('Worker'),
    rdzvPort = job.group('Worker')?.port,
    rdzvConf = [],
  } = policy;
  const { min, max } = workerBounds(job, policy);
  return variables({
    PET_RDZV_ENDPOINT: `${rdzvHost}:${rdzvPort ?? ''}`,
    PET_RDZV_BACKEND: policy.rdzvBackend ?? 'c10d',
    PET_NNODES: `${min}:${max}`,
    PET_MAX_RESTARTS: policy.maxRestarts,
    PET_NPROC_PER_NODE: policy.nProcPerNode,
    PET_RDZV_ID: policy.rdzvId,
    PET_RDZV_CONF:
      rdzvConf.length > 0 && rdzvConf.map(({ key = '', value = '' }) => `${key}=${value}`).join(),
    PET_STANDALONE: policy.standalone && '',
  });
}

/** With a shared store, the survivors under torchrun 2.7 never find a worker that rejoins. */
function freshStoreVariable({ spec }: DefaultedJob<PyTorchJob>, { group }: Replica): EnvVar[] {
  const name = 'TORCH_DISABLE_SHARE_RDZV_TCP_STORE';
  const hasOwn = group.main?.env?.some((own) => own.name === name);
  return spec.elasticPolicy && !hasOwn ? variables({ [name]: 1 }) : [];
}

export const pytorch = defineFramework<PyTorchJob>({
  kind: PyTorchJob,
  name: 'pytorch',
  container: 'pytorch',
  port: { name: 'pytorchjob-port', number: 23456 },
  restartPolicy: 'OnFailure',
  // A master may turn ready only once the workers, who wait for its name, have joined.
  resolvesEarly: ['Master'],
  scales: true,

  env: (job, replica) => [
    ...variables({ PYTHONUNBUFFERED: 1 }),
    ...fixedRendezvous(job, replica),
    ...processesVariable(job, replica),
    ...elasticRendezvous(job),
    ...freshStoreVariable(job, replica),
  ],
  isMaster: (job, { group, index }) => group.type === headOf(job) && index === 0,
  success: (job) => ({ type: headOf(job), needs: job.spec.elasticPolicy ? 'any' : 'all' }),
  maxReplicas: ({ spec }, { type }) =>
    type === 'Worker' ? spec.elasticPolicy?.maxReplicas : undefined,

  errors(job) {
    const { elasticPolicy: policy, nprocPerNode } = job.spec;
    const { min, max } = workerBounds(job, policy ?? {});
    return [
      ...oneReplica(job, 'Master', { explicit: true }),
      ...errorIf(
        job.group('Worker')?.replicas === 0,
        `${job.pathOf('Worker')}.replicas`,
        'must be at least 1',
      ),
      ...errorIf(policy && !job.group('Worker'), 'spec.elasticPolicy', 'needs a Worker'),
      ...errorIf(min > max, 'spec.elasticPolicy.minReplicas', 'is more than maxReplicas'),
      ...errorIf(
        nprocPerNode !== undefined && policy?.nProcPerNode,
        'spec.elasticPolicy.nProcPerNode',
        'cannot be set with spec.nprocPerNode',
      ),
    ];
  },

  deprecations: ({ spec }) =>
    errorIf(
      spec.elasticPolicy?.nProcPerNode,
      'spec.elasticPolicy.nProcPerNode',
      'is deprecated: use spec.nprocPerNode',
    ),

  finishPod(pod, job, { group }, { waitForMaster }) {
    if (group.type === headOf(job)) return;
    const securityContext = restrictedSecurityContext(group.main);
    const waits = waitForMaster(job.nameOf('Master'));
    pod.initContainers = [
      ...(pod.initContainers ?? []),
      ...waits.map((wait) => ({ securityContext, ...wait })),
    ];
  },

  uses: [autoscalerUse],
  reconcileAuxiliary: reconcileAutoscaler,
  deleteAuxiliary: deleteAutoscaler,
});
