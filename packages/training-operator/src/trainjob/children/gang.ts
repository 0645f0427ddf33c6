import { ancestorOf, gangResources, gangScheduler, INITIALIZERS, NODE } from '@headway-k8s/jobs';
import type { CheckedReplicatedJob, GangRequest, GangScheduler } from '@headway-k8s/jobs';
import type { CheckedRuntime, JobSetTemplate } from '@headway-k8s/jobs';
import { jobNamed, podCountOf, trainerAmong } from '../policies/policy.js';
import { VOLCANO_QUEUE } from '../spec/validate.js';

const COSCHEDULING = gangScheduler('coscheduling');
const VOLCANO: GangScheduler = {
  ...gangScheduler('volcano'),
  honours: [...gangScheduler('volcano').honours, 'networkTopology'],
  membership: (group) => ({ annotations: { 'scheduling.k8s.io/group-name': group } }),
};

export const SCHEDULERS = [COSCHEDULING, VOLCANO];

export function schedulerOf({ podGroupPolicy }: CheckedRuntime): GangScheduler | undefined {
  return podGroupPolicy?.volcano ? VOLCANO : podGroupPolicy?.coscheduling && COSCHEDULING;
}

const isInitializer = (replicated: CheckedReplicatedJob) =>
  Object.values(INITIALIZERS).some((name) => name === ancestorOf(replicated));

/**
 * The nodes, and whatever is created together with them. A gang that counted earlier or later Pods
 * would never fill.
 */
export function gangMembersOf<Job extends CheckedReplicatedJob>(
  spec: Pick<JobSetTemplate['spec'], 'startupPolicy'> & { readonly replicatedJobs: readonly Job[] },
): Job[] {
  const lasting = spec.replicatedJobs.filter((one) => !isInitializer(one));
  const nodes = jobNamed(lasting, NODE) ?? trainerAmong(lasting) ?? lasting[0];
  if (!nodes) return [];
  if (spec.startupPolicy?.startupPolicyOrder === 'InOrder') return [nodes];
  const awaited = ({ dependsOn = [] }: Job) =>
    dependsOn
      .map(({ name, status }) => `${name} ${status}`)
      .sort()
      .join();
  return lasting.filter((one) => awaited(one) === awaited(nodes));
}

export function gangRequestOf(
  name: string,
  { podGroupPolicy }: CheckedRuntime,
  jobSet: JobSetTemplate,
): GangRequest {
  const members = gangMembersOf(jobSet.spec).map((replicated) => ({
    spec: replicated.template.spec.template.spec,
    count: podCountOf(replicated),
  }));
  const topology = podGroupPolicy?.volcano?.networkTopology;
  return {
    name,
    minMember: members.reduce((sum, { count }) => sum + count, 0),
    minResources: gangResources(members),
    scheduleTimeoutSeconds: podGroupPolicy?.coscheduling?.scheduleTimeoutSeconds ?? 60,
    queue: jobSet.metadata?.annotations?.[VOLCANO_QUEUE],
    priorityClassName: members.findLast(({ spec }) => spec.priorityClassName)?.spec
      .priorityClassName,
    networkTopology: topology && { mode: 'hard', ...topology },
  };
}
