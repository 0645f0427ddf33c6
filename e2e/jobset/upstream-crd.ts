import { crds } from '@headway-k8s/api';
import { readDocuments } from '@headway-k8s/core/internal';

/**
 * Upstream's CRD, if HEADWAY_UPSTREAM names a folder that has it. Otherwise ours, less what makes
 * it stricter: defaults for whole fields, and the rules against removing one.
 */
export async function upstreamCrd() {
  const folder = process.env.HEADWAY_UPSTREAM;
  if (folder) {
    const [{ value }] = await readDocuments(`${folder}/crds/jobset/jobset.x-k8s.io_jobsets.yaml`);
    return value;
  }
  const [crd] = crds(['jobset']);
  const { spec } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
  delete spec['x-kubernetes-validations'];
  for (const field of Object.values(spec.properties)) delete field.default;
  return crd;
}
