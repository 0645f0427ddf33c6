// A job's size, priority and history, from the job and its Workloads alone.
import { QueueLabel, type Workload } from '@headway-k8s/api';
import {
  isGpu,
  Job,
  ONE,
  podRequests,
  readAmounts,
  scaleAmounts,
  stallRecordOf,
  sumAmounts,
  writeAmounts,
  type Amounts,
  type KubeObject,
  type PodTemplateSpec,
} from '@headway-k8s/core';
import { isCurrent, jobKindOf, replacedNameOf, templateAt } from '@headway-k8s/jobs';
import { isExactly } from '../cluster/ref.js';
import { resultOfAny } from '../objects/job-state.js';

function requestsOf(template: PodTemplateSpec | undefined, count: number): Amounts {
  // The schemas of most kinds leave a template unchecked, so it may have any shape.
  try {
    return template?.spec ? scaleAmounts(podRequests(template.spec), count) : new Map();
  } catch {
    return new Map();
  }
}

/** An admission has what the templates lack, such as a LimitRange's defaults and devices. */
function amountsOf({ spec, status }: Workload): Amounts[] {
  const { podSetAssignments = [] } = status?.admission ?? {};
  return podSetAssignments.length > 0
    ? podSetAssignments.map(({ resourceUsage }) => readAmounts(resourceUsage))
    : (spec?.podSets ?? []).map(({ template, count }) => requestsOf(template, count));
}

/** A Deployment has a Workload for each Pod, and an elastic job has one for each size. */
function countedWorkloads(workloads: readonly Workload[]): readonly Workload[] {
  const current = workloads.filter(isCurrent);
  const replaced = new Set(current.map(replacedNameOf));
  const counted = current.filter(({ metadata }) => !replaced.has(metadata.name));
  return counted.length > 0 ? counted : workloads.slice(0, 1);
}

export function sizeOf(job: KubeObject, workloads: readonly Workload[]) {
  const counted = countedWorkloads(workloads);
  const podSets = counted.length > 0 ? [] : (jobKindOf(job)?.podSets(job) ?? []);
  const total = sumAmounts([
    ...counted.flatMap(amountsOf),
    ...podSets.map((podSet) => requestsOf(templateAt(job, podSet), podSet.count)),
  ]);
  const gpus = [...total].reduce((sum, [name, amount]) => (isGpu(name) ? sum + amount : sum), 0n);
  const flavors = counted
    .flatMap(({ status }) => status?.admission?.podSetAssignments ?? [])
    .flatMap((assignment) => Object.entries(assignment.flavors ?? {}))
    .flatMap(([resource, flavor]) => (gpus === 0n || isGpu(resource) ? [flavor] : []));
  return {
    gpus: Number(gpus) / Number(ONE),
    requests: writeAmounts(total),
    flavors: [...new Set(flavors)],
  };
}

export function priorityOf({ metadata }: KubeObject, workload: Workload | undefined) {
  const { priority, priorityClassRef } = workload?.spec ?? {};
  return {
    priority: workload && (priority ?? 0),
    priorityClass: priorityClassRef?.name ?? metadata.labels?.[QueueLabel.priorityClass],
  };
}

/** A Job replaces each Pod that fails, except the one that fails it. */
function retriesOfJob(job: KubeObject): number | undefined {
  const failed = isExactly(job, Job) ? ((job as Job).status?.failed ?? 0) : undefined;
  return failed && failed - Number(failureOf(job) !== undefined);
}

/** A kind that keeps no count has only the stall policy's record of its latest failures. */
export function restartsOf(job: KubeObject): number {
  const { retries = 0, failures } = stallRecordOf(job);
  const own = jobKindOf(job)?.restarts?.(job) ?? retriesOfJob(job) ?? failures?.count ?? 0;
  return Math.max(own, retries);
}

export function evictionsOf(workload: Workload | undefined): number {
  const evictions = workload?.status?.schedulingStats?.evictions ?? [];
  return evictions.reduce((sum, { count }) => sum + count, 0);
}

export function failureOf(job: KubeObject) {
  const result = resultOfAny(job);
  if (!result || result.succeeded) return undefined;
  return { reason: result.reason ?? 'Failed', message: result.message };
}
