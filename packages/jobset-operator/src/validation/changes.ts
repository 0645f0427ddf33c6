import { draftOf, type FieldError } from '@headway-k8s/core';
import type { JobSetGates } from '../settings/gates.js';
import { isIndexed, type DefaultedReplicatedJob, type DefaultedSpec } from '../spec/spec.js';
import { firstDifference } from './difference.js';

const FIXED = [
  'managedBy',
  'network',
  'successPolicy',
  'failurePolicy',
  'startupPolicy',
  'volumeClaimPolicies',
] as const;

const UNCHANGEABLE = 'cannot be changed';

interface UpdateContext {
  readonly gates: JobSetGates;
  readonly finished: boolean;
}

/** The edits that an update may not make. Defaults are applied, so removing a field is an edit. */
export function changeErrors(
  old: DefaultedSpec,
  spec: DefaultedSpec,
  context: UpdateContext,
): FieldError[] {
  const fixed = FIXED.flatMap((key) => {
    // An empty failure policy differs from none, which fails the JobSet for another reason.
    const cameOrWent = key === 'failurePolicy' && !old[key] !== !spec[key];
    const field = cameOrWent ? `spec.${key}` : firstDifference(`spec.${key}`, old[key], spec[key]);
    return field ? [{ field, message: UNCHANGEABLE }] : [];
  });
  if (old.replicatedJobs.length !== spec.replicatedJobs.length) {
    return [...fixed, { field: 'spec.replicatedJobs', message: 'cannot gain or lose items' }];
  }
  // One write may edit and resume, or suspend and restore.
  const suspended = old.suspend === true || spec.suspend === true;
  const replicatedJobs = spec.replicatedJobs.flatMap((is, index) => {
    const was = old.replicatedJobs[index] ?? is;
    const path = `spec.replicatedJobs[${index}]`;
    return [...sizeErrors(path, was, is, context), ...editErrors(path, was, is, suspended)];
  });
  return [...fixed, ...replicatedJobs];
}

function sizeErrors(
  path: string,
  was: DefaultedReplicatedJob,
  is: DefaultedReplicatedJob,
  { gates, finished }: UpdateContext,
): FieldError[] {
  const changed = (['parallelism', 'completions'] as const).find(
    (key) => was.template.spec[key] !== is.template.spec[key],
  );
  if (!changed) return [];
  const refuse = (message: string) => [{ field: `${path}.template.spec.${changed}`, message }];
  const { parallelism = 0, completions } = is.template.spec;
  if (!gates.ElasticJobSet) return refuse(`${UNCHANGEABLE} without the ElasticJobSet feature gate`);
  if (!isIndexed(was)) return refuse(`${UNCHANGEABLE} unless completionMode is Indexed`);
  if (finished) return refuse(`${UNCHANGEABLE} once the JobSet has finished`);
  if (parallelism < 1 || parallelism !== completions) {
    return refuse('parallelism and completions must be equal, and at least 1');
  }
  return [];
}

function editErrors(
  path: string,
  was: DefaultedReplicatedJob,
  is: DefaultedReplicatedJob,
  suspended: boolean,
) {
  const before = split(was);
  const after = split(is);
  const fixed = firstDifference(path, before.fixed, after.fixed);
  if (fixed) return [{ field: fixed, message: UNCHANGEABLE }];
  const field = firstDifference(`${path}.template.spec.template`, before.mutable, after.mutable);
  const message = 'can be changed only while the JobSet is suspended';
  return field && !suspended ? [{ field, message }] : [];
}

function split(replicated: DefaultedReplicatedJob) {
  const { template, ...outer } = draftOf(replicated);
  const { parallelism, completions, template: pod, ...job } = template.spec;
  const { labels, annotations, ...metadata } = pod.metadata ?? {};
  const { nodeSelector, tolerations, schedulingGates, ...spec } = pod.spec;
  const fixedJob = { ...job, template: { ...pod, metadata, spec } };
  return {
    fixed: { ...outer, template: { ...template, spec: fixedJob } },
    mutable: {
      metadata: { labels, annotations },
      spec: { nodeSelector, tolerations, schedulingGates },
    },
  };
}
