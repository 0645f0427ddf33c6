// ResourceFlavors and AdmissionChecks, which stay for as long as a ClusterQueue lists them, and
// Topologies, which stay for as long as a flavor names them.
import { AdmissionCheck, ClusterQueue, ResourceFlavor, Topology } from '@headway-k8s/api';
import { blocker, defineController, indexBy } from '@headway-k8s/core';
import { isDeleting, settled, waiting } from '@headway-k8s/core';
import type {
  Controller,
  Decision,
  FieldError,
  Index,
  Kind,
  KubeObject,
  Use,
  View,
} from '@headway-k8s/core';
import { waitingForFix } from '@headway-k8s/jobs';
import { IN_USE } from '../../model/metadata.js';
import { checkNames, flavorNames } from '../../model/queues/spec.js';
import {
  admissionCheckErrors,
  flavorErrors,
  topologyErrors,
} from '../../model/queues/validation.js';
import { provisioningStatus } from '../provisioning/config.js';
import { PROVISIONING_USES } from '../provisioning/requests.js';

function inUseController<T extends KubeObject, User extends KubeObject>(
  kind: Kind<T>,
  usersOf: Index<User, Set<User>>,
  errorsOf: (object: T) => FieldError[],
  {
    uses = [],
    statusOf,
  }: { uses?: readonly Use[]; statusOf?: (object: T, view: View) => Decision<T>['status'] } = {},
): Controller {
  return defineController({
    kind,
    uses: [{ kind: usersOf.kind, watch: true }, ...uses],
    decide(object, view) {
      if (!isDeleting(object)) {
        const errors = errorsOf(object);
        const outcome = errors.length > 0 ? waitingForFix('InvalidSpec', errors) : settled;
        return { outcome, status: statusOf?.(object, view), writes: IN_USE.add(kind, object) };
      }
      const blockers = [...view.bucket(usersOf, object.metadata.name)].map(blocker);
      if (blockers.length === 0) return { outcome: settled, writes: IN_USE.remove(kind, object) };
      const names = blockers.map(({ name }) => name).sort();
      const message = `It is deleted once no ${usersOf.kind.kind} lists it. These do: ${names.join(', ')}.`;
      return { outcome: waiting('InUse', message, { blockers }) };
    },
  });
}

export const resourceFlavorController = inUseController(
  ResourceFlavor,
  indexBy(ClusterQueue, ({ spec }) => flavorNames(spec)),
  ({ spec }) => flavorErrors(spec),
);

export const admissionCheckController = inUseController(
  AdmissionCheck,
  indexBy(ClusterQueue, ({ spec }) => checkNames(spec)),
  ({ spec }) => admissionCheckErrors(spec),
  { uses: PROVISIONING_USES, statusOf: provisioningStatus },
);

export const topologyController = inUseController(
  Topology,
  indexBy(ResourceFlavor, ({ spec }) => (spec?.topologyName ? [spec.topologyName] : [])),
  topologyErrors,
);
