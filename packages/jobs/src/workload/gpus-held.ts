// The GPUs that a job keeps from others, for its metric and for `headway jobs --stuck`.
import type { Workload } from '@headway-k8s/api';
import {
  gpusOf,
  gpusOnNodes,
  type KubeObject,
  type Pod,
  type PodTemplateSpec,
} from '@headway-k8s/core';
import type { JobKind } from '../kinds/job-kind.js';
import { templateAt } from '../kinds/state.js';
import { podsGranted } from './slices.js';

/** Quota that is reserved for some Pods of one template. */
interface QuotaReservation {
  readonly count: number;
  readonly template: PodTemplateSpec | undefined;
}

/** The GPUs that a job's Pods use or its quota reserves, whichever is more. */
export function gpusHeld(pods: readonly Pod[], reserved: readonly QuotaReservation[]): number {
  const inQuota = reserved.reduce(
    (sum, { count, template }) => sum + (template?.spec ? count * gpusOf(template.spec) : 0),
    0,
  );
  return Math.max(gpusOnNodes(pods), inQuota);
}

export function reservedByWorkload(workload: Workload): QuotaReservation[] {
  return (workload.spec?.podSets ?? []).map((podSet) => ({
    count: podsGranted(workload, podSet),
    template: podSet.template,
  }));
}

/**
 * What a running queued job has reserved, read from its own spec, for operators that read no
 * Workloads.
 */
export function reservedByJob(jobKind: JobKind, job: KubeObject): QuotaReservation[] {
  if (jobKind.borrowsPodsBy?.(job)) return [];
  return jobKind.podSets(job).map((podSet) => ({
    count: podSet.count - (podSet.reclaimable ?? 0) || 0,
    template: templateAt(job, podSet) ?? podSet.implied,
  }));
}
