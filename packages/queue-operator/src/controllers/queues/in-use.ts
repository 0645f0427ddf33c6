// ResourceFlavors and AdmissionChecks, which stay for as long as a ClusterQueue lists them.
import { AdmissionCheck, ClusterQueue, ResourceFlavor } from '@headway-k8s/api';
import { blocker, defineController, describeFieldErrors, indexBy } from '@headway-k8s/core';
import { isDeleting, settled, waiting } from '@headway-k8s/core';
import type { Controller, FieldError, Kind, KubeObject } from '@headway-k8s/core';
import { protect, unprotect } from '../../model/finalizer.js';
import { checkNames, flavorNames } from '../../model/queues/active-queue.js';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import { admissionCheckErrors, flavorErrors } from '../../model/queues/validation.js';

function keptWhileListed<T extends KubeObject>(
  kind: Kind<T>,
  namesIn: (spec?: ClusterQueueSpec) => string[],
  errorsOf: (object: T) => FieldError[],
): Controller {
  const listers = indexBy(ClusterQueue, (queue) => namesIn(queue.spec));
  return defineController({
    kind,
    uses: [{ kind: ClusterQueue, watch: true }],
    decide(object, view) {
      if (!isDeleting(object)) {
        const faults = describeFieldErrors(errorsOf(object));
        const outcome = faults ? waiting('InvalidSpec', faults) : settled;
        return { outcome, writes: protect(kind, object) };
      }
      const blockers = [...view.bucket(listers, object.metadata.name)].map(blocker);
      if (blockers.length === 0) return { outcome: settled, writes: unprotect(kind, object) };
      const names = blockers.map(({ name }) => name).sort();
      const message = `It is deleted once no ClusterQueue lists it. These do: ${names.join(', ')}.`;
      return { outcome: waiting('InUse', message, { blockers }) };
    },
  });
}

export const resourceFlavorController = keptWhileListed(ResourceFlavor, flavorNames, ({ spec }) =>
  flavorErrors(spec),
);

export const admissionCheckController = keptWhileListed(AdmissionCheck, checkNames, ({ spec }) =>
  admissionCheckErrors(spec),
);
