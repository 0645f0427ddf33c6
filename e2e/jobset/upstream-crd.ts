import { crds } from '@headway-k8s/api';
import { upstreamCrds } from '../harness/index.js';

/**
 * Upstream's CRD, if HEADWAY_UPSTREAM names a folder that has it. Otherwise ours, less what makes
 * it stricter: defaults for whole fields, and the rules against removing one.
 */
export async function upstreamCrd() {
  const theirs = await upstreamCrds('jobset');
  if (theirs) return theirs[0];
  const [crd] = crds(['jobset']);
  const { spec } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
  delete spec['x-kubernetes-validations'];
  for (const field of Object.values(spec.properties)) delete field.default;
  return crd;
}
