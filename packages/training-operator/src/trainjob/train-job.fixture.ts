import { DEFAULT_RUNTIMES } from '@headway-k8s/api';
import { draftOf } from '@headway-k8s/core';
import { readRuntime, renderTrainJob } from '@headway-k8s/jobs';
import { policyContextOf } from './policies/all.js';

/** A job named `j` on a default runtime, whose spec `edit` may change first. */
export function rendered(name, spec = {}, edit = (runtime) => runtime, metadata = {}) {
  const source = draftOf(DEFAULT_RUNTIMES.find((one) => one.metadata.name === name));
  edit(source.spec);
  const job = { metadata: { name: 'j', ...metadata }, spec: { runtimeRef: { name }, ...spec } };
  return renderTrainJob(job, { ...readRuntime(source.spec), source });
}

export const contextFor = (...args) => policyContextOf(rendered(...args));

export const podOf = ({ spec }, name = 'node') =>
  spec.replicatedJobs.find((one) => one.name === name).template.spec.template.spec;

export const patchOf = (spec, name = 'node', manager = 'example.com/a') => ({
  manager,
  trainingRuntimeSpec: {
    template: { spec: { replicatedJobs: [{ name, template: { spec: { template: { spec } } } }] } },
  },
});

export const asFlux = (runtime) => (runtime.mlPolicy = { flux: {} });
