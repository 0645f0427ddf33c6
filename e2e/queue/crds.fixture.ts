import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crds } from '@headway-k8s/api';
import { parse } from 'yaml';

/** Ours, unless HEADWAY_TEST_QUEUE_CRDS names a folder of others, such as Kueue's. */
export function queueCrds() {
  const folder = process.env['HEADWAY_TEST_QUEUE_CRDS'];
  if (!folder) return crds(['queue']);
  return readdirSync(folder).map((file) => parse(readFileSync(join(folder, file), 'utf8')));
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
