export { AdmissionCheck } from './admission-check.js';
export { ClusterQueue } from './cluster-queue.js';
export { Cohort } from './cohort.js';
export { MULTIKUEUE, QueueAnnotation, QueueLabel } from './labels.js';
export { LocalQueue } from './local-queue.js';
export { ResourceFlavor } from './resource-flavor.js';
export { Workload } from './workload.js';
export { WorkloadPriorityClass } from './workload-priority-class.js';
