// This folder has the admission webhooks. These validate the queue's own kinds, as Kueue's
// pkg/webhooks does.
import {
  AdmissionCheck,
  ClusterQueue,
  Cohort,
  LocalQueue,
  QueueLabel,
  ResourceFlavor,
  Workload,
  Topology,
} from '@headway-k8s/api';
import {
  defineValidation,
  newErrors,
  sameJson,
  type AdmissionRule,
  type FieldError,
  type Kind,
  type KubeObject,
} from '@headway-k8s/core';
import type { QueueSettings } from '../config/settings.js';
import {
  admissionCheckErrors,
  clusterQueueErrors,
  cohortErrors,
  flavorErrors,
  localQueueErrors,
  onFlavorsErrors,
  renameErrors,
  unconfiguredErrors,
  flavorUpdateErrors,
  topologyErrors,
} from '../model/queues/validation.js';
import { workloadErrors, workloadUpdateErrors } from '../model/workload/validation.js';
import { IS_CREATE, SPEC_CHANGED } from './matching.js';

// Validates only a new spec, so that a finalizer can be removed while the webhook is down.
function specRule<T extends KubeObject>(
  kind: Kind<T>,
  errorsOf: (object: T) => FieldError[],
  updateErrors: (object: T, old: T) => FieldError[] = () => [],
) {
  return defineValidation({
    name: `v${kind.kind.toLowerCase()}.kb.io`,
    kind,
    operations: ['CREATE', 'UPDATE'],
    refusesAs: 'Forbidden',
    matchConditions: [{ name: 'new-spec', expression: `${IS_CREATE} || ${SPEC_CHANGED}` }],
    validate: (object, { old }) => [
      ...newErrors(errorsOf, object, old),
      ...(old ? updateErrors(object, old) : []),
    ],
  });
}

const IS_OF_JOB = `has(object.metadata.labels) && '${QueueLabel.jobUid}' in object.metadata.labels`;

const workloadRule = defineValidation({
  name: 'vworkload.kb.io',
  kind: Workload,
  operations: ['CREATE', 'UPDATE'],
  refusesAs: 'Forbidden',
  // Skip the creation of a job's Workload, as the job was validated already. That saves a call for
  // each job.
  matchConditions: [
    { name: 'new-spec', expression: `${IS_CREATE} ? !(${IS_OF_JOB}) : ${SPEC_CHANGED}` },
  ],
  validate: (workload, { old }) => [
    ...newErrors(workloadErrors, workload, old),
    ...(old ? workloadUpdateErrors(workload, old) : []),
  ],
});

function clusterQueueRule(settings: QueueSettings) {
  const { refusesOldOnFlavors } = settings;
  return specRule(
    ClusterQueue,
    ({ spec }) => [...clusterQueueErrors(spec), ...unconfiguredErrors(spec, settings)],
    (queue, old) => {
      const known = refusesOldOnFlavors ? [...onFlavorsErrors(old.spec)] : [];
      const kept = [...onFlavorsErrors(queue.spec)].filter((error) =>
        known.some((other) => sameJson(other, error)),
      );
      return [...kept, ...renameErrors(queue, old)];
    },
  );
}

export const queueRules = (settings: QueueSettings): AdmissionRule[] => [
  specRule(Topology, topologyErrors),
  specRule(ResourceFlavor, ({ spec }) => flavorErrors(spec), flavorUpdateErrors),
  clusterQueueRule(settings),
  specRule(Cohort, ({ spec }) => cohortErrors(spec)),
  specRule(AdmissionCheck, ({ spec }) => admissionCheckErrors(spec)),
  specRule(LocalQueue, ({ spec }) => localQueueErrors(spec)),
  workloadRule,
];
