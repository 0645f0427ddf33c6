import { MULTIKUEUE } from '../queue/labels.js';

/** The values of `spec.managedBy`. */
export const RayManager = {
  operator: 'ray.io/kuberay-operator',
  multiKueue: MULTIKUEUE,
} as const;

/** On a Ray cluster's Pods and Services. Ray's autoscaler and KubeRay's tools select by them. */
export const RayLabel = {
  cluster: 'ray.io/cluster',
  nodeType: 'ray.io/node-type',
  group: 'ray.io/group',
  isRayNode: 'ray.io/is-ray-node',
  identifier: 'ray.io/identifier',
  replicaIndex: 'ray.io/worker-group-replica-index',
  replicaName: 'ray.io/worker-group-replica-name',
  hostIndex: 'ray.io/replica-host-index',
  originName: 'ray.io/originated-from-cr-name',
  originKind: 'ray.io/originated-from-crd',
  submissionMode: 'ray.io/job-submission-mode',
  serve: 'ray.io/serve',
  application: 'app.kubernetes.io/name',
  createdBy: 'app.kubernetes.io/created-by',
} as const;

/** On a RayCluster. */
export const RayAnnotation = {
  faultTolerance: 'ray.io/ft-enabled',
  storageNamespace: 'ray.io/external-storage-namespace',
  deletionTimeout: 'ray.io/gcs-ft-deletion-timeout',
  overwriteCommand: 'ray.io/overwrite-container-cmd',
  noHeadRestart: 'ray.io/disable-provisioned-head-restart',
  serveService: 'ray.io/enable-serve-service',
} as const;
