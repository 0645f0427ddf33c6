// This folder has the rules of single objects, and knows nothing of usage. This file has the
// finalizer, labels and annotations that several kinds share.
import type { FieldError, ObjectMeta } from '@headway-k8s/core';
import { Finalizer } from '@headway-k8s/jobs';

/** Keeps an object while quota depends on it. Kueue uses the same one. */
export const IN_USE = new Finalizer('kueue.x-k8s.io/resource-in-use');

export function unsupported(field: string, feature: string): FieldError {
  return { field, message: `${feature} is not supported` };
}

const FEATURES = new Map([
  ['kueue.x-k8s.io/priority-boost', 'a priority boost'],
  ['kueue.x-k8s.io/workload-allowed-resource-flavors', 'concurrent admission'],
]);

/** The labels and annotations of a job or a Workload that ask for what this operator lacks. */
export function unsupportedMetadata(metadata: ObjectMeta): FieldError[] {
  return (['labels', 'annotations'] as const).flatMap((map) =>
    Object.entries(metadata[map] ?? {}).flatMap(([key, value]) => {
      const feature = FEATURES.get(key);
      const isOff = value === '' || value === 'false';
      return feature && !isOff ? [unsupported(`metadata.${map}[${key}]`, feature)] : [];
    }),
  );
}
