import { JobSet, type ReplicatedJob } from '@headway-k8s/api';
import { findCondition, trueCondition } from '@headway-k8s/core';
import { defineAdapter } from '../jobs/adapter.js';
import { podsAtOnce } from './job.js';

/** The replicated jobs that are not held back until another completes. */
function due(all: readonly ReplicatedJob[], isComplete: (name: string) => boolean) {
  return all.reduce<readonly ReplicatedJob[]>((earlier, job) => {
    const isDue = (job.dependsOn ?? []).every(({ name, status }) =>
      status === 'Complete' ? isComplete(name) : earlier.some((other) => other.name === name),
    );
    return isDue ? [...earlier, job] : earlier;
  }, []);
}

export const jobSetAdapter = defineAdapter({
  kind: JobSet,
  podSets: ({ spec }) =>
    (spec?.replicatedJobs ?? []).map(({ name, replicas = 1, template }, index) => ({
      name,
      count: replicas * podsAtOnce(template.spec),
      path: ['spec', 'replicatedJobs', index, 'template', 'spec', 'template'],
    })),
  managedBy: ({ spec }) => spec?.managedBy,
  isSuspended: ({ spec }) => spec?.suspend === true,
  setSuspended: (jobSet, suspended) => ((jobSet.spec ??= {}).suspend = suspended),

  isActive: ({ status }) =>
    findCondition(status?.conditions, 'Suspended')?.status === 'False' ||
    (status?.replicatedJobsStatus ?? []).some(({ active }) => active > 0),

  explainsItsPods: true,

  podsReady({ spec, status }) {
    const all = spec?.replicatedJobs ?? [];
    const countsOf = (name: string) =>
      status?.replicatedJobsStatus?.find((job) => job.name === name) ?? { ready: 0, succeeded: 0 };
    const isComplete = (name: string) =>
      countsOf(name).succeeded >= (all.find((job) => job.name === name)?.replicas ?? 1);
    return due(all, isComplete).every(
      ({ name, replicas = 1 }) => countsOf(name).ready + countsOf(name).succeeded >= replicas,
    );
  },

  ending({ status }) {
    const completed = trueCondition(status?.conditions, 'Completed');
    const last = completed ?? trueCondition(status?.conditions, 'Failed');
    return last && { succeeded: last === completed, message: last.message };
  },
});
