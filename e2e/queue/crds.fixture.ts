import { crds } from '@headway-k8s/api';
import { upstreamCrds } from '../harness/index.js';

const theirs = await upstreamCrds('queue');

export function queueCrds() {
  return theirs ?? crds(['queue']);
}

export function jobSetCrd() {
  return crds(['jobset'])[0];
}

/** A JobSet CRD from a future release, with fields that no operator has heard of. */
export function extendedJobSetCrd() {
  const crd = jobSetCrd();
  const { network, replicatedJobs } =
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
  const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  network.properties.mesh = {
    type: 'object',
    properties: { zone: { type: 'string', maxLength: 63 } },
  };
  replicatedJobs.items.properties.hints = { type: 'array', items: anything };
  return crd;
}
