import { JobSet, type ReplicatedJob } from '@headway-k8s/api';
import { findCondition } from '@headway-k8s/core';
import { defineAdapter, endingIn } from '../jobs/adapter.js';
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

function countsOf({ status }: JobSet, name: string) {
  return (
    status?.replicatedJobsStatus?.find((job) => job.name === name) ?? { ready: 0, succeeded: 0 }
  );
}

export const jobSetAdapter = defineAdapter({
  kind: JobSet,
  suspendPath: ['spec', 'suspend'],
  managedByPath: ['spec', 'managedBy'],
  podSets: (jobSet) =>
    (jobSet.spec?.replicatedJobs ?? []).map(({ name, replicas = 1, template }, index) => ({
      name,
      path: ['spec', 'replicatedJobs', index, 'template', 'spec', 'template'],
      count: replicas * podsAtOnce(template.spec),
      reclaimable: Math.min(replicas, countsOf(jobSet, name).succeeded) * podsAtOnce(template.spec),
    })),

  isActive: ({ status }) =>
    findCondition(status?.conditions, 'Suspended')?.status === 'False' ||
    (status?.replicatedJobsStatus ?? []).some(({ active }) => active > 0),

  explainsItsPods: true,

  podsReady(jobSet) {
    const all = jobSet.spec?.replicatedJobs ?? [];
    const isComplete = (name: string) =>
      countsOf(jobSet, name).succeeded >= (all.find((job) => job.name === name)?.replicas ?? 1);
    return due(all, isComplete).every(({ name, replicas = 1 }) => {
      const { ready, succeeded } = countsOf(jobSet, name);
      return ready + succeeded >= replicas;
    });
  },

  ending: ({ status }) => endingIn(status?.conditions, 'Completed'),
});
