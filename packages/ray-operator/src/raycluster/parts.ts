import { RayCluster } from '@headway-k8s/api';
import {
  defineValidation,
  newErrors,
  type AdmissionRule,
  type Controller,
} from '@headway-k8s/core';
import { JOB_FLAGS } from '../rayjob/settings.js';
import { clusterController } from './controller.js';
import { CLUSTER_FLAGS, type ClusterSettings } from './settings.js';
import { metadataErrors, specErrors } from './validate.js';

/** Not the dashboards' address, nor what the file adds to Pods: either may hold a secret. */
const PUBLISHED = [
  ...[...CLUSTER_FLAGS, ...JOB_FLAGS].map(({ name }) => name),
  ...['batchScheduler', 'enableBatchScheduler'],
].filter((name) => name !== 'dashboard-url');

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
    controller: { ...clusterController(settings), publishes: PUBLISHED },
    validation: defineValidation<RayCluster>({
      name: 'vraycluster.kb.io',
      kind: RayCluster,
      operations: ['CREATE', 'UPDATE'],
      validate: (cluster, { old }) => newErrors(errorsOf, cluster, old),
    }),
  };
}
