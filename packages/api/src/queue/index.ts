export { AdmissionCheck } from './admission-check.js';
export { ClusterQueue } from './cluster-queue.js';
export { Cohort } from './cohort.js';
export { MULTIKUEUE, PodAnnotation, PROVISIONING_CONTROLLER } from './labels.js';
export {
  QueueAnnotation,
  QueueGate,
  QueueLabel,
  TopologyAnnotation,
  VISIBILITY_GROUP,
} from './labels.js';
export { LocalQueue } from './local-queue.js';
export { NodeHistory } from './node-history.js';
export {
  DEFAULT_RETRY_STRATEGY,
  ProvisioningRequestConfig,
} from './provisioning-request-config.js';
export { ResourceFlavor } from './resource-flavor.js';
export { Topology } from './topology.js';
export { Workload } from './workload.js';
export { WorkloadPriorityClass } from './workload-priority-class.js';
