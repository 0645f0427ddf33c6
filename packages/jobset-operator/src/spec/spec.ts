import { JobSet, type JobSetSpec, type ReplicatedJob } from '@headway-k8s/api';
import {
  schemaErrors,
  widthErrors,
  withoutNulls,
  type Draft,
  type FieldError,
  type JobSpec,
  type PodSpec,
} from '@headway-k8s/core';
import { applyDefaults } from './defaults.js';
import { limitErrors } from './limits.js';
import { templateShapes } from './template-shapes.js';

type With<T, Key extends keyof T> = T & { readonly [K in Key]-?: NonNullable<T[K]> };
type FailurePolicy = NonNullable<JobSetSpec['failurePolicy']>;

export type FailureRule = With<NonNullable<FailurePolicy['rules']>[number], 'name'>;

/** A replicated job, with its defaults and a template that is safe to read. */
export interface DefaultedReplicatedJob extends With<ReplicatedJob, 'replicas' | 'groupName'> {
  readonly template: ReplicatedJob['template'] & {
    readonly spec: JobSpec & { readonly template: { readonly spec: PodSpec } };
  };
}

/** A spec, with its defaults and templates that are safe to read. It may still be invalid. */
export interface DefaultedSpec extends With<
  JobSetSpec,
  'network' | 'successPolicy' | 'startupPolicy'
> {
  readonly replicatedJobs: readonly DefaultedReplicatedJob[];
  readonly failurePolicy?: Omit<FailurePolicy, 'rules'> & {
    readonly rules?: readonly FailureRule[];
  };
}

/** The place of one Job in a JobSet. */
export interface JobPosition {
  readonly replicated: DefaultedReplicatedJob;
  readonly index: number;
}

type ReadSpecResult =
  | { spec: DefaultedSpec; errors?: undefined }
  | { spec?: never; errors: FieldError[] };

/**
 * Checks and defaults a JobSet's spec. Read its templates only through this, as the API server
 * stores them unchecked.
 */
export function readSpec(jobSet: Pick<JobSet, 'spec'>): ReadSpecResult {
  const tooWide = widthErrors(jobSet.spec, 'spec');
  if (tooWide.length > 0) return { errors: tooWide };
  const spec = withoutNulls(jobSet.spec ?? {}) as Draft<JobSetSpec>;
  for (const schema of [JobSet.schema, templateShapes]) {
    const errors = schemaErrors(schema, { spec });
    if (errors.length > 0) return { errors };
  }
  applyDefaults(spec);
  const read = { replicatedJobs: [], ...spec } as DefaultedSpec;
  const errors = limitErrors(read);
  return errors.length > 0 ? { errors } : { spec: read };
}

export function podSpecOf({ template }: DefaultedReplicatedJob): PodSpec {
  return template.spec.template.spec;
}

export function isIndexed({ template }: DefaultedReplicatedJob): boolean {
  return template.spec.completionMode === 'Indexed';
}

/** An empty list of targets means all. */
export function isTargeted(
  { targetReplicatedJobs = [] }: { readonly targetReplicatedJobs?: readonly string[] },
  name: string,
): boolean {
  return targetReplicatedJobs.length === 0 || targetReplicatedJobs.includes(name);
}

export function totalReplicas(replicatedJobs: readonly DefaultedReplicatedJob[]): number {
  return replicatedJobs.reduce((sum, { replicas }) => sum + replicas, 0);
}

export function unknownTargets(
  path: string,
  { targetReplicatedJobs = [] }: { readonly targetReplicatedJobs?: readonly string[] },
  { replicatedJobs }: DefaultedSpec,
): FieldError[] {
  return targetReplicatedJobs.flatMap((target, index) => {
    if (replicatedJobs.some(({ name }) => name === target)) return [];
    const field = `${path}.targetReplicatedJobs[${index}]`;
    return [{ field, message: `"${target}" is not a replicated job` }];
  });
}
