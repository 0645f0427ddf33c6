import type { TrainJobSpec } from '@headway-k8s/api';
import { draftOf, withoutNulls } from '@headway-k8s/core';
import type { CheckedRuntime, RenderedTrainJob } from '@headway-k8s/jobs';
import { flux } from './flux.js';
import { jax } from './jax.js';
import { mpi } from './mpi.js';
import type { Policy, PolicyContext } from './policy.js';
import { torch } from './torch.js';
import { xgboost } from './xgboost.js';

const POLICIES = [torch, mpi, jax, xgboost, flux];

export const policyOf = ({ mlPolicy }: CheckedRuntime): Policy | undefined =>
  POLICIES.find(({ field }) => mlPolicy?.[field]);

/** It has a copy of the job's JobSet. Undefined for a job that has none. */
export function policyContextOf(job: RenderedTrainJob): PolicyContext | undefined {
  const { metadata, runtime, jobSet } = job;
  if (!runtime || !jobSet) return undefined;
  const spec = withoutNulls(job.spec) as TrainJobSpec;
  return { name: metadata.name, spec, runtime, jobSet: draftOf(jobSet) };
}
