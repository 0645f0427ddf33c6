import { RayCluster } from '@headway-k8s/api';
import {
  defineValidation,
  newErrors,
  type AdmissionRule,
  type Controller,
} from '@headway-k8s/core';
import { clusterController } from './controller.js';
import type { ClusterSettings } from './settings.js';
import { metadataErrors, specErrors } from './validate.js';

/** The validation only brings forward what the controller would say. */
export function clusterParts(settings: ClusterSettings): {
  controller: Controller;
  validation: AdmissionRule;
} {
  const errorsOf = (cluster: RayCluster) => [
    ...metadataErrors(cluster, settings),
    ...specErrors(cluster, settings),
  ];
  return {
    controller: clusterController(settings),
    validation: defineValidation<RayCluster>({
      name: 'vraycluster.kb.io',
      kind: RayCluster,
      operations: ['CREATE', 'UPDATE'],
      validate: (cluster, { old }) => newErrors(errorsOf, cluster, old),
    }),
  };
}
