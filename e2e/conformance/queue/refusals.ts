// The samples that must be turned away, and the words for it.
import assert from 'node:assert/strict';
import type { World } from '../../harness/world.js';
import { same } from '../compare.js';
import { patiently, submit } from '../ray/submit.js';
import type { Play } from '../suite.js';
import { apart, conditionOf, kindOf, ofKind } from './objects.js';
import type { Refusal } from './samples.js';

/** What kubectl says of the objects that it could not create. */
async function complaintsAbout(world: World, documents) {
  const error = await submit(world, documents).then(
    () => assert.fail('it was accepted'),
    (cause) => cause,
  );
  if (!error.stderr) throw error;
  const unknown = [...error.stderr.matchAll(/no matches for kind "(\w+)" in version "(\S+)"/g)];
  return {
    denials: error.stderr
      .split(/\n(?!\* )/)
      .filter((line) => /^(Error from server|The )/.test(line)),
    unknownKinds: unknown.map(([, kind, version]) => `${kind} of ${version}`),
  };
}

function checkDenial(denials: string[], ...words: string[]) {
  const isAsExpected = denials.length === 1 && words.every((word) => denials[0].includes(word));
  assert.ok(isAsExpected, `expected one denial with ${words.join(', ')}: ${denials.join(' ')}`);
}

export const refuse =
  ({ named, unserved, leaves }: Refusal): Play =>
  async (world, written, whose) => {
    const documents = apart(written);
    const { denials, unknownKinds } = await complaintsAbout(world, documents);
    checkDenial(denials, named, 'is not supported');
    const absent =
      unserved && whose === 'our CRDs' ? [`${unserved} of kueue.x-k8s.io/v1beta2`] : [];
    same('the kinds that the cluster lacks', unknownKinds, absent);
    if (leaves) {
      const [queue] = ofKind(documents, 'ClusterQueue');
      await patiently(async () => {
        const stored = await world.read(kindOf(queue), queue.metadata);
        same("the ClusterQueue's Active", conditionOf(stored, 'Active'), `False/${leaves}`);
      });
    }
    const details = [
      `${named} is refused by name`,
      ...(leaves ? [`its ClusterQueue says ${leaves}`] : []),
      ...absent.map((kind) => `there is no ${kind}`),
    ];
    return { result: 'skip', detail: details.join('; ') };
  };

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
  return { result: 'skip', detail: `${kind} is the MPI operator's CRD, and is refused by name` };
};

/** Kueue refuses it too: `onFlavors` names a flavor that the queue does not list. */
export const refuseForeignFlavor: Play = async (world, documents) => {
  const { denials } = await complaintsAbout(world, apart(documents));
  checkDenial(denials, 'admissionChecks[0].onFlavors', 'default-flavor');
  return { result: 'pass', detail: 'refused, as by Kueue: onFlavors names a flavor that it lacks' };
};
