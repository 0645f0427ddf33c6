// The objects that a Workload's Pods cannot start without. They are no part of its shape, or a sweep
// in which each job has its own ConfigMap would cost the scheduler a try for each job.
import type { Workload } from '@headway-k8s/api';
import { ConfigMap, referencesToCreate, referencesToRun, Secret } from '@headway-k8s/core';
import { podsNeeded, valueAt } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';

export const Reference = Type.Object({
  kind: Type.String(),
  name: Type.String(),
  /** A key that a ConfigMap must have. A Secret's keys cannot be learnt without reading it. */
  key: Type.Optional(Type.String()),
});
export type Reference = Static<typeof Reference>;

/** `false` on a Pod template says that the job itself makes what these Pods need. */
const CHECK_ANNOTATION = 'headway.dev/check-references';

/** This driver can make Secrets, and does so only once a Pod mounts its volume. */
const SECRETS_STORE = 'secrets-store.csi.k8s.io';

/** No name or key is longer, so cutting one at this length leaves it as invalid as it was. */
const MAX_LENGTH = 254;

function referencesIn(template: unknown): Reference[] {
  if (valueAt(template, ['metadata', 'annotations', CHECK_ANNOTATION]) === 'false') return [];
  const spec = valueAt(template, ['spec']);
  const volumes = valueAt(spec, ['volumes']);
  const makesSecrets =
    Array.isArray(volumes) &&
    volumes.some((volume) => valueAt(volume, ['csi', 'driver']) === SECRETS_STORE);
  return [...referencesToCreate(spec), ...referencesToRun(spec)]
    .filter(({ kind }) => !(makesSecrets && kind === Secret))
    .flatMap(({ kind, name, keys }) => {
      const object = { kind: kind.kind, name: name.slice(0, MAX_LENGTH) };
      const needed = kind === ConfigMap ? keys : [];
      return [object, ...needed.map((key) => ({ ...object, key: key.slice(0, MAX_LENGTH) }))];
    });
}

export function referencesOf(workload: Pick<Workload, 'spec' | 'status'>): Reference[] {
  return (workload.spec?.podSets ?? [])
    .filter((podSet) => podsNeeded(workload, podSet) > 0)
    .flatMap(({ template }) => referencesIn(template));
}
