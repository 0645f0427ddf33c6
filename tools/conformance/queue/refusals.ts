// The samples that must be turned away, and the words for it.
import assert from 'node:assert/strict';
import { hasCode } from '@headway-k8s/core/internal';
import type { World } from '../../../e2e/harness/world.js';
import { same } from '../compare.js';
import type { Play } from '../suite.js';
import { apart, inNamespace, kindOf } from './objects.js';

/** Creates what it can in a new namespace, and gives what the server says of the rest. */
async function complaintsAbout(world: World, documents) {
  const namespace = await world.namespace();
  const denials = [];
  const unknownKinds = [];
  for (const document of documents) {
    const kind = kindOf(document);
    const placed = kind.namespaced ? inNamespace(document, namespace) : document;
    await world.client.create(kind, placed).catch((error) => {
      if (hasCode(error, 404)) unknownKinds.push(`${document.kind} of ${document.apiVersion}`);
      else denials.push(error.message);
    });
  }
  return { denials, unknownKinds };
}

function checkDenial(denials: string[], ...words: string[]) {
  const isAsExpected = denials.length === 1 && words.every((word) => denials[0].includes(word));
  assert.ok(
    isAsExpected,
    `expected one denial with ${words.join(', ')}, found ${JSON.stringify(denials)}`,
  );
}

/** Checks that the CRD refuses a bare fraction of a CPU, and gives the job with that in quotes. */
export async function quoteFractions(world: World, job) {
  const { denials } = await complaintsAbout(world, [job]);
  checkDenial(denials, 'resources.requests.cpu', 'must be of type integer');
  return JSON.parse(JSON.stringify(job), (key, value) => (key === 'cpu' ? String(value) : value));
}

export const lackMpiOperator: Play = async (world, documents) => {
  const { unknownKinds } = await complaintsAbout(world, apart(documents));
  const kind = 'MPIJob of kubeflow.org/v2beta1';
  same('the kinds that the cluster lacks', unknownKinds, [kind]);
  return {
    result: 'skip',
    detail: `${kind} is the MPI operator's CRD, and the server has no such kind`,
  };
};

/** Kueue refuses it too: `onFlavors` names a flavor that the queue does not list. */
export const refuseForeignFlavor: Play = async (world, documents) => {
  const { denials } = await complaintsAbout(world, apart(documents));
  checkDenial(denials, 'admissionChecks[0].onFlavors', 'default-flavor');
  return { result: 'pass', detail: 'refused, as by Kueue: onFlavors names a flavor that it lacks' };
};
