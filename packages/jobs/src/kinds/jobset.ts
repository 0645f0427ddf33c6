import {
  JobSet,
  JOBSET_CONTROLLER,
  JobSetLabel,
  type JobSetStatus,
  type ReplicatedJob,
} from '@headway-k8s/api';
import {
  findCondition,
  Job,
  type KubeObject,
  type Labels,
  type ObjectName,
} from '@headway-k8s/core';
import { podsAtOnce } from '../batch/progress.js';
import { defineJobKind, endingsByCondition } from './job-kind.js';
import { COMPLETION_INDEX_LABEL, JOB_NAME_LABEL } from './job.js';

/** The replicated jobs that are not held back until another completes. */
function unblockedJobs(all: readonly ReplicatedJob[], isComplete: (name: string) => boolean) {
  return all.reduce<readonly ReplicatedJob[]>((earlier, job) => {
    const isUnblocked = (job.dependsOn ?? []).every(({ name, status }) =>
      status === 'Complete' ? isComplete(name) : earlier.some((other) => other.name === name),
    );
    return isUnblocked ? [...earlier, job] : earlier;
  }, []);
}

export type ReplicatedJobStatus = NonNullable<JobSetStatus['replicatedJobsStatus']>[number];

export const NO_JOBS = { ready: 0, succeeded: 0, failed: 0, active: 0, suspended: 0 };

/** A replicated job's counts, as the JobSet's status has them. */
export function storedCounts({ status }: JobSet, name: string): ReplicatedJobStatus {
  return status?.replicatedJobsStatus?.find((item) => item.name === name) ?? { name, ...NO_JOBS };
}

/** Selects a JobSet's Jobs and their Pods. */
export const jobSetSelector = ({ name }: ObjectName): Labels => ({ [JobSetLabel.name]: name });

/** The replicated job that a Job is of. It goes by the Job's name, which cannot be edited. */
function replicatedJobOf({ metadata, spec }: JobSet, job: KubeObject): ReplicatedJob | undefined {
  const [, prefix, index] = /^(.*)-(0|[1-9]\d*)$/.exec(job.metadata.name) ?? [];
  return spec?.replicatedJobs?.find(
    ({ name, replicas = 1 }) => `${metadata.name}-${name}` === prefix && Number(index) < replicas,
  );
}

export const jobSetKind = defineJobKind({
  kind: JobSet,
  operator: 'jobset',
  managedBy: { path: ['spec', 'managedBy'], usual: JOBSET_CONTROLLER },
  endings: endingsByCondition('Completed'),
  isRunning: ({ status }) => !!status?.replicatedJobsStatus?.some(({ ready }) => ready),
  restarts: ({ status }) => status?.restarts,
  ttlSecondsAfterFinished: ({ spec }) => spec?.ttlSecondsAfterFinished,
  suspendPath: ['spec', 'suspend'],

  podSelectors: ({ metadata }) => [jobSetSelector(metadata)],
  podLabels: [JOB_NAME_LABEL],
  jobOf: ({ metadata }) => ({ uid: metadata.labels?.[JobSetLabel.uid] }),
  podSets: (jobSet) =>
    (jobSet.spec?.replicatedJobs ?? []).map(({ name, replicas = 1, template }, index) => ({
      name,
      path: ['spec', 'replicatedJobs', index, 'template', 'spec', 'template'],
      count: replicas * podsAtOnce(template.spec),
      ranks: {
        label: COMPLETION_INDEX_LABEL,
        groupLabel: JobSetLabel.jobIndex,
        groupSize: podsAtOnce(template.spec),
      },
      reclaimable:
        Math.min(replicas, storedCounts(jobSet, name).succeeded) * podsAtOnce(template.spec),
    })),

  children: [
    {
      kind: Job,
      isMadeBy: (jobSet, job) => replicatedJobOf(jobSet, job) !== undefined,
      shareOf(jobSet, job) {
        const found = replicatedJobOf(jobSet, job);
        return found && { podSet: found.name, count: podsAtOnce(found.template.spec) };
      },
    },
  ],

  isActive: ({ status }) =>
    findCondition(status?.conditions, 'Suspended')?.status === 'False' ||
    (status?.replicatedJobsStatus ?? []).some(({ active }) => active > 0),

  podsReady(jobSet) {
    const all = jobSet.spec?.replicatedJobs ?? [];
    const isComplete = (name: string) =>
      storedCounts(jobSet, name).succeeded >= (all.find((job) => job.name === name)?.replicas ?? 1);
    return unblockedJobs(all, isComplete).every(({ name, replicas = 1 }) => {
      const { ready, succeeded } = storedCounts(jobSet, name);
      return ready + succeeded >= replicas;
    });
  },
});
