// Which jobs get a row, and what belongs to each.
import { QueueLabel, type Workload } from '@headway-k8s/api';
import { controllerOf, Job, publishedWaits, type KubeObject, type Pod } from '@headway-k8s/core';
import { JOB_KINDS } from '@headway-k8s/jobs';
import { isOfKind } from '../inspect/pods.js';
import type { Family } from './summary.js';

/** Owner references are anyone's to write, and may form a ring. */
const MAX_OWNERS = 8;

const jobUidOf = (workload: Workload) =>
  controllerOf(workload)?.uid ?? workload.metadata.labels?.[QueueLabel.jobUid];

export function familiesOf(
  jobs: readonly KubeObject[],
  workloads: readonly Workload[],
  pods: readonly Pod[],
): Family[] {
  const byUid = new Map(jobs.map((job) => [job.metadata.uid, job]));
  const queued = new Set(workloads.map(jobUidOf));
  // Most of a cluster's plain Jobs are backups and hooks.
  const isOfInterest = (job: KubeObject) =>
    !isOfKind(job, Job) ||
    job.metadata.labels?.[QueueLabel.queueName] !== undefined ||
    queued.has(job.metadata.uid) ||
    publishedWaits(job).length > 0;
  const headOf = (uid: string | undefined) => {
    const line: KubeObject[] = [];
    for (let job = byUid.get(uid ?? ''); job; job = byUid.get(controllerOf(job)?.uid ?? '')) {
      if (line.push(job) > MAX_OWNERS) return line.find(isOfInterest);
    }
    return line.findLast(isOfInterest);
  };

  const families = new Map<KubeObject | undefined, Family>();
  for (const job of byUid.values()) {
    if (headOf(job.metadata.uid) === job)
      families.set(job, { job, children: [], workloads: [], pods: [] });
  }
  for (const job of byUid.values()) {
    if (!families.has(job)) families.get(headOf(job.metadata.uid))?.children.push(job);
  }
  for (const workload of workloads)
    families.get(headOf(jobUidOf(workload)))?.workloads.push(workload);
  for (const pod of new Map(pods.map((one) => [one.metadata.uid, one])).values()) {
    const head = [controllerOf(pod), ...JOB_KINDS.map((jobKind) => jobKind.jobOf?.(pod))]
      .map((owner) => headOf(owner?.uid))
      .find(Boolean);
    families.get(head)?.pods.push(pod);
  }
  return [...families.values()];
}
