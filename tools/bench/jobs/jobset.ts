import { JobSet } from '@headway-k8s/api';
import { Job } from '@headway-k8s/core';
import { completeJob, has, podTemplate } from './below.js';
import { Play } from './play.js';

export function jobSetSpec(jobs: number, { isScheduled = false, pods = 1 } = {}) {
  const template = podTemplate('main', { restartPolicy: 'Never', isScheduled });
  const spec = { parallelism: pods, completions: pods, backoffLimit: 0, template };
  return {
    failurePolicy: { maxRestarts: 1 },
    replicatedJobs: [{ name: 'workers', replicas: jobs, template: { spec } }],
  };
}

export class JobSetPlay extends Play {
  readonly kind = JobSet;
  readonly usualCount = 500;
  protected readonly usualSize = 2;
  podsOfAJob = 1;

  manifest(metadata, size: number) {
    return { metadata, spec: jobSetSpec(this.childrenFor(size), { pods: this.podsOfAJob }) };
  }

  protected childrenFor = (size: number) => Math.ceil(size / this.podsOfAJob);

  protected async follow() {
    await this.arena.watch(Job, (job) =>
      this.see(job.metadata.labels['jobset.sigs.k8s.io/jobset-name'], job, has('Complete')),
    );
    await this.finishWhen(JobSet, has('Completed'));
  }

  endChild = (job) => completeJob(this.arena.client, job);
}
