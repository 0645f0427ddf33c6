import { ClusterQueue, ResourceFlavor } from '@headway-k8s/api';
import {
  blocker,
  defineController,
  describeFieldErrors,
  indexBy,
  isDeleting,
  settled,
  waiting,
} from '@headway-k8s/core';
import { flavorNames } from './activity.js';
import { protect, unprotect } from './finalizer.js';
import { flavorErrors } from './validation.js';

const queuesByFlavor = indexBy(ClusterQueue, (queue) => flavorNames(queue.spec));

export const resourceFlavorController = defineController({
  kind: ResourceFlavor,
  uses: [{ kind: ClusterQueue, watch: true }],
  decide(flavor, view) {
    if (!isDeleting(flavor)) {
      const faults = describeFieldErrors(flavorErrors(flavor.spec));
      const outcome = faults ? waiting('InvalidSpec', faults) : settled;
      return { outcome, writes: protect(ResourceFlavor, flavor) };
    }
    const blockers = [...view.bucket(queuesByFlavor, flavor.metadata.name)].map(blocker);
    if (blockers.length === 0)
      return { outcome: settled, writes: unprotect(ResourceFlavor, flavor) };
    const names = blockers.map(({ name }) => name).sort();
    const message = `It is deleted once no ClusterQueue lists it. These do: ${names.join(', ')}.`;
    return { outcome: waiting('InUse', message, { blockers }) };
  },
});
