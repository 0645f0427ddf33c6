import { crds } from '@headway-k8s/api';
import { upstreamCrds } from '../harness/upstream.js';
import { KINDS } from '../harness/manifests.js';
import { OPEN, openCrd } from '../harness/open-crd.js';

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
  network.properties.mesh = {
    type: 'object',
    properties: { zone: { type: 'string', maxLength: 63 } },
  };
  replicatedJobs.items.properties.hints = { type: 'array', items: OPEN };
  return crd;
}

function keepUnknownPodFields(schema) {
  if (typeof schema !== 'object' || schema === null) return;
  const { containers, tolerations } = schema.properties ?? {};
  for (const open of tolerations?.items && containers
    ? [schema, containers.items, tolerations.items]
    : []) {
    open['x-kubernetes-preserve-unknown-fields'] = true;
  }
  Object.values(schema).forEach(keepUnknownPodFields);
}

/** The CRDs of every framework, each with `spec.future`, and with room for more in its Pods. */
export async function extendedFrameworkCrds() {
  const parts = ['jobset', 'training', 'ray'].map(
    async (part) => (await upstreamCrds(part)) ?? crds([part]),
  );
  const ofTrainer = (await upstreamCrds('trainer')) ?? [];
  return [...(await Promise.all(parts)).flat(), ...ofTrainer].map((original) => {
    const crd = structuredClone(original);
    delete crd.spec.conversion;
    for (const { schema } of crd.spec.versions) {
      keepUnknownPodFields(schema);
      schema.openAPIV3Schema.properties.spec.properties.future = OPEN;
    }
    return crd;
  });
}

export const sweepCrd = () => openCrd(KINDS.Sweep);
