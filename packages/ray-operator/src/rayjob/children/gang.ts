// What a batch scheduler sets aside for an attempt.
import { isDeleting, type Write } from '@headway-k8s/core';
import type { Step } from '@headway-k8s/jobs';
import { reconcileJobGang } from '../../scheduling/job-gang.js';
import type { Attempt } from '../attempt/attempt.js';
import { submitterSpecOf } from './submitter.js';

/**
 * Reconciles the PodGroup. Once a cluster exists, its spec gives the size, as edits to the job no
 * longer reach it.
 */
export function reconcileGang(attempt: Attempt): Step {
  const { job, cluster, mode, errors, view, settings } = attempt;
  if (errors.length > 0) return {};
  const sized = cluster ? { ...job, spec: { ...job.spec, rayClusterSpec: cluster.spec } } : job;
  const submitter = cluster && mode === 'SidecarMode' ? undefined : submitterSpecOf(attempt);
  return reconcileJobGang(sized, 'cluster-and-submitter', submitter, view, settings.cluster);
}

/** Shrinks the PodGroup to what the job still holds. */
export function shrinkGang({ job, cluster, view, settings }: Attempt): readonly Write[] {
  const holding = cluster && !isDeleting(cluster) ? 'cluster' : 'nothing';
  return reconcileJobGang(job, holding, undefined, view, settings.cluster).writes ?? [];
}
