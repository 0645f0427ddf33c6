import { matchesSelector, type LabelSelector } from '@headway-k8s/core';
import { isOfKind } from '@headway-k8s/jobs';
import type { Discovery } from '../cluster/discovery.js';
import type { JobSummary, State } from './summary.js';

/** A job must pass all of these, and matches a list if it matches any entry. */
export interface JobFilter {
  /** Any part of its name. */
  readonly name?: string;
  readonly selector?: LabelSelector;
  readonly state?: readonly State[];
  readonly queue?: readonly string[];
  /** As kubectl takes them. */
  readonly kind?: readonly string[];
}

/** Throws for a kind that the cluster does not have. */
export function testOf(
  { name = '', selector = {}, state, queue, kind }: JobFilter,
  discovery: Discovery,
): (job: JobSummary) => boolean {
  const kinds = kind?.map((typed) => discovery.resolve(typed));
  return (job) =>
    job.name.includes(name) &&
    matchesSelector(selector, job.labels) &&
    (state?.includes(job.state) ?? true) &&
    (queue?.includes(job.queue ?? '') ?? true) &&
    (kinds?.some((one) => isOfKind(job, one)) ?? true);
}
