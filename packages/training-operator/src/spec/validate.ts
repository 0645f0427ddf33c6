import { MULTIKUEUE } from '@headway-k8s/api';
import { errorIf, isDns1035Label, isDnsLabel, type FieldError } from '@headway-k8s/core';
import { otherManagerOf } from '@headway-k8s/jobs';
import type { Framework } from './framework.js';
import type { DefaultedJob } from './job.js';

/** Requires a type to have one replica, if it is there at all. */
export function oneReplica(
  job: DefaultedJob,
  type: string,
  { explicit = false } = {},
): FieldError[] {
  const group = job.group(type);
  const replicas = explicit ? group?.written.replicas : group?.replicas;
  return errorIf(group && replicas !== 1, `${job.pathOf(type)}.replicas`, 'must be 1');
}

/** The workers that an elastic policy allows. A bound that is given alone serves as both. */
export function workerBounds(
  job: DefaultedJob,
  policy: { minReplicas?: number; maxReplicas?: number },
): { min: number; max: number } {
  const { minReplicas, maxReplicas } = policy;
  const workers = job.count('Worker');
  return { min: minReplicas ?? maxReplicas ?? workers, max: maxReplicas ?? minReplicas ?? workers };
}

function nameErrors(framework: Framework, job: DefaultedJob): FieldError[] {
  const names = job.groups
    .map((group) => ({
      group,
      maxCount: Math.max(group.replicas, framework.maxReplicas?.(job, group) ?? 0),
    }))
    .flatMap(({ group, maxCount }) => (maxCount > 0 ? [job.nameOf(group.type, maxCount - 1)] : []));
  const [isValid, owner, start] = framework.port
    ? [isDns1035Label, 'Service', ', starting with a letter']
    : [isDnsLabel, 'Pod', ''];
  const invalid = names.find((name) => !isValid(name));
  const rule = `at most 63 lower-case letters, digits and dashes${start}`;
  return errorIf(
    invalid,
    'metadata.name',
    `gives the ${owner} name "${invalid ?? ''}", which must be ${rule}`,
  );
}

/** A job that has begun may be scaled below its `minAvailable`, and its gang shrinks with it. */
export function jobErrors(
  framework: Framework,
  job: DefaultedJob,
  { hasBegun = false } = {},
): FieldError[] {
  const { type: deciding } = framework.success(job);
  const { minAvailable = 0 } = job.runPolicy.schedulingPolicy ?? {};
  const manager = otherManagerOf(framework.jobKind, job.object);
  const own = framework.errors?.(job) ?? [];
  return [
    ...nameErrors(framework, job),
    ...job.groups.flatMap(({ main, path }) =>
      errorIf(
        !main,
        `${path}.template.spec.containers`,
        `must have a container named ${framework.container ?? ''}`,
      ),
    ),
    ...own,
    ...errorIf(
      own.length === 0 && job.count(deciding) === 0,
      job.pathOf(deciding),
      'needs at least one replica, or the job could never succeed',
    ),
    ...errorIf(
      minAvailable > job.size && !hasBegun,
      'spec.runPolicy.schedulingPolicy.minAvailable',
      `is more than the job's ${job.size} Pods`,
    ),
    ...errorIf(
      manager !== undefined && manager !== MULTIKUEUE,
      'spec.runPolicy.managedBy',
      `must be ${framework.jobKind.managedBy?.usual ?? ''} or ${MULTIKUEUE}`,
    ),
  ];
}
