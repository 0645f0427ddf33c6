import { errorIf, isDns1035Label, isDnsLabel, type FieldError } from '@headway-k8s/core';
import { ancestorOf, mainContainerOf, TRAINER, type CheckedRuntime } from '@headway-k8s/jobs';
import { policyOf } from '../policies/all.js';

const JOBS = 'spec.template.spec.replicatedJobs';

/** What is wrong with a runtime whose templates have the right shape, whichever job uses it. */
export function runtimeErrors(runtime: CheckedRuntime): FieldError[] {
  const { mlPolicy, podGroupPolicy, template } = runtime;
  const { replicatedJobs, network } = template.spec;
  const policy = policyOf(runtime);
  const ofJobs = replicatedJobs.flatMap((replicated, index) => {
    const { name, replicas = 1, template: job } = replicated;
    const main = mainContainerOf(replicated);
    const role = `the ${ancestorOf(replicated) ?? ''}`;
    return [
      ...errorIf(!isDnsLabel(name), `${JOBS}[${index}].name`, 'must be a DNS label'),
      ...errorIf(main && replicas !== 1, `${JOBS}[${index}].replicas`, `must be 1 for ${role}`),
      ...errorIf(
        main && !job.spec.template.spec.containers.some((one) => one.name === main),
        `${JOBS}[${index}].template.spec.template.spec.containers`,
        `must have one named ${main ?? ''} for ${role}`,
      ),
    ];
  });
  const isPositive = (count = 1) => count > 0;
  return [
    ...ofJobs,
    ...errorIf(!isPositive(mlPolicy?.numNodes), 'spec.mlPolicy.numNodes', 'must be at least 1'),
    ...errorIf(
      !isPositive(mlPolicy?.mpi?.numProcPerNode),
      'spec.mlPolicy.mpi.numProcPerNode',
      'must be at least 1',
    ),
    ...errorIf(
      policy &&
        policy.field !== 'mpi' &&
        !replicatedJobs.some((one) => ancestorOf(one) === TRAINER),
      `spec.mlPolicy.${policy?.field ?? ''}`,
      'needs a replicated job whose template has the label trainer.kubeflow.org/trainjob-ancestor-step: trainer',
    ),
    ...errorIf(
      network?.subdomain && !isDns1035Label(network.subdomain),
      'spec.template.spec.network.subdomain',
      'must be a DNS label that starts with a letter',
    ),
    ...errorIf(
      podGroupPolicy?.coscheduling && podGroupPolicy.volcano,
      'spec.podGroupPolicy',
      'takes only one of coscheduling and volcano',
    ),
    ...(policy?.runtimeErrors?.(runtime) ?? []),
  ];
}
