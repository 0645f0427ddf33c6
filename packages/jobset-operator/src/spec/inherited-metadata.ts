import type { ObjectMeta } from '@headway-k8s/core';

const OWN_TO_EACH_OBJECT = new Set([
  'name',
  'generateName',
  'namespace',
  'uid',
  'selfLink',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'ownerReferences',
  'finalizers',
  'managedFields',
]);

/** Labels and annotations, and any unknown field, so that the API server warns of a misspelling. */
export function inheritedMetadata(template: ObjectMeta = {}): ObjectMeta {
  return Object.fromEntries(
    Object.entries(template).filter(([key]) => !OWN_TO_EACH_OBJECT.has(key)),
  );
}
