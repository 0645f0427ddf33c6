// Which jobs get a row, and what belongs to each.
import { QueueLabel, type Workload } from '@headway-k8s/api';
import { controllerOf, Job, publishedWaits, type KubeObject, type Pod } from '@headway-k8s/core';
import { heldAdmission, JOB_KINDS } from '@headway-k8s/jobs';
import { isExactly } from '../cluster/ref.js';
import type { JobTree } from './summary.js';

/** A bound on the walk up owner references, since tenants write them and they may form a cycle. */
const MAX_OWNERS = 8;

const jobUidOf = (workload: Workload) =>
  controllerOf(workload)?.uid ?? workload.metadata.labels?.[QueueLabel.jobUid];

export function jobTreesOf(
  jobs: readonly KubeObject[],
  workloads: readonly Workload[],
  pods: readonly Pod[],
): JobTree[] {
  const byUid = new Map(jobs.map((job) => [job.metadata.uid, job]));
  const queued = new Set(workloads.map(jobUidOf));
  // Most of a cluster's plain Jobs are backups and hooks.
  const isOfInterest = (job: KubeObject) =>
    !isExactly(job, Job) ||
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

  const trees = new Map<KubeObject | undefined, JobTree>();
  for (const job of byUid.values()) {
    if (headOf(job.metadata.uid) === job)
      trees.set(job, { job, children: [], workloads: [], pods: [] });
  }
  for (const job of byUid.values()) {
    if (!trees.has(job)) trees.get(headOf(job.metadata.uid))?.children.push(job);
  }
  // An elastic job's row is that of the slice which it runs on.
  const heldFirst = (a: Workload, b: Workload) =>
    Number(!heldAdmission(a)) - Number(!heldAdmission(b));
  for (const workload of workloads.toSorted(heldFirst))
    trees.get(headOf(jobUidOf(workload)))?.workloads.push(workload);
  for (const pod of new Map(pods.map((one) => [one.metadata.uid, one])).values()) {
    const head = [controllerOf(pod), ...JOB_KINDS.map((jobKind) => jobKind.jobOf?.(pod))]
      .map((owner) => headOf(owner?.uid))
      .find(Boolean);
    trees.get(head)?.pods.push(pod);
  }
  return [...trees.values()];
}
