// Trainer's webhook respells quantities whenever a runtime patch changes. Its CRD takes that for an
// edit of `spec.trainer`, and refuses the patch, unless they already have that spelling.
import type { TrainJob } from '@headway-k8s/api';
import { formatQuantity, parseQuantity, type Draft } from '@headway-k8s/core';
import { isContainer, valueAt } from '../json/paths.js';

const MAPS = ['limits', 'requests'].map((map) => ['spec', 'trainer', 'resourcesPerNode', map]);

/** Spells each quantity as the API server would, or as `old` does if the amount is the same. */
export function respellQuantities(job: Draft<TrainJob>, old?: TrainJob): void {
  for (const path of MAPS) {
    const amounts = valueAt(job, path);
    if (!isContainer(amounts)) continue;
    for (const [resource, written] of Object.entries(amounts)) {
      const amount = parseQuantity(written);
      const stored = valueAt(old, [...path, resource]);
      if (amount === undefined) continue;
      if (!old) amounts[resource] = formatQuantity(resource, amount, String(written));
      else if (amount === parseQuantity(stored)) amounts[resource] = stored;
    }
  }
}
