import { errorIf, type Container } from '@headway-k8s/core';
import type { CheckedReplicatedJob, CheckedRuntime } from '@headway-k8s/jobs';
import { cpusIn, gpusIn, jobNamed, openRendezvousPort, RANK, RENDEZVOUS_PORT } from './policy.js';
import { setVariables, trainerOf, type Policy, type PolicyContext } from './policy.js';
import { isTorchTune, torchTuneCommand, torchTuneErrors } from './torchtune.js';

/** Each container that `envInjection` names, or undefined where these jobs lack it. */
function injectionTargets<Job extends CheckedReplicatedJob>(
  { mlPolicy }: CheckedRuntime,
  jobs: readonly Job[],
) {
  type Own = Job['template']['spec']['template']['spec']['containers'][number];
  return (mlPolicy?.torch?.envInjection?.targets ?? []).flatMap(({ jobName, containerNames }, i) =>
    containerNames.map((name) => {
      const pod = jobNamed(jobs, jobName)?.template.spec.template.spec;
      const all: Own[] = [...(pod?.containers ?? []), ...(pod?.initContainers ?? [])];
      const field = `spec.mlPolicy.torch.envInjection.targets[${i}]`;
      return { field, jobName, name, container: all.find((one) => one.name === name) };
    }),
  );
}

/** Without GPUs, torchrun's `auto` would start a process for each CPU of the whole Node. */
function processesOf({ spec }: PolicyContext, container: Container): number | 'auto' {
  return (
    spec.trainer?.numProcPerNode ??
    (gpusIn(container) > 0 ? 'auto' : Math.max(1, cpusIn(container)))
  );
}

function layoutOf(context: PolicyContext) {
  const trainer = trainerOf(context);
  if (!trainer) return undefined;
  const { container } = trainer;
  return { ...trainer, gpus: gpusIn(container), processes: processesOf(context, container) };
}

export const torch: Policy = {
  field: 'torch',
  reserved: [
    'PET_NNODES',
    'PET_NPROC_PER_NODE',
    'PET_NODE_RANK',
    'PET_MASTER_ADDR',
    'PET_MASTER_PORT',
  ],
  takesNumProcPerNode: true,
  runtimeErrors: (runtime) =>
    injectionTargets(runtime, runtime.template.spec.replicatedJobs).flatMap(
      ({ field, jobName, name, container }) =>
        errorIf(!container, field, `the replicated job ${jobName} has no container ${name}`),
    ),
  errors(context) {
    const layout = layoutOf(context);
    return layout && isTorchTune(context) ? torchTuneErrors(context, layout) : [];
  },
  apply(context) {
    const layout = layoutOf(context);
    if (!layout) return;
    const { container, head, nodes, processes } = layout;
    const size = { PET_NNODES: nodes, PET_NPROC_PER_NODE: processes, PET_NODE_RANK: RANK } as const;
    const all = { ...size, PET_MASTER_ADDR: head, PET_MASTER_PORT: RENDEZVOUS_PORT };
    setVariables(container, isTorchTune(context) ? size : all);
    if (isTorchTune(context)) container.command = torchTuneCommand(context, layout);
    openRendezvousPort(container);
    for (const target of injectionTargets(context.runtime, context.jobSet.spec.replicatedJobs))
      if (target.container) setVariables(target.container, all);
  },
};
