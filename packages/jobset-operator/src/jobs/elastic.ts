import { Job, patch, type Write } from '@headway-k8s/core';
import { isIndexed } from '../spec/spec.js';
import { isLive } from './progress.js';
import type { Crew } from './roster.js';

export function resizeJobs({ replicated, current }: Crew): Write[] {
  const { parallelism, completions } = replicated.template.spec;
  if (!isIndexed(replicated) || parallelism === undefined || parallelism !== completions) return [];
  return current
    .map(({ job }) => job)
    .filter(isLive)
    .filter(({ spec }) => spec.parallelism !== parallelism || spec.completions !== completions)
    .map((job) => patch(Job, job, ({ spec }) => Object.assign(spec, { parallelism, completions })));
}
