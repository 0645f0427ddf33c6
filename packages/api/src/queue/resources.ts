import { AdmissionCheck } from './admission-check.js';
import { ClusterQueue } from './cluster-queue.js';
import { Cohort } from './cohort.js';
import { LocalQueue } from './local-queue.js';
import { ResourceFlavor } from './resource-flavor.js';
import { Workload } from './workload.js';
import { WorkloadPriorityClass } from './workload-priority-class.js';

export const queueResources = [
  ResourceFlavor,
  Cohort,
  AdmissionCheck,
  ClusterQueue,
  LocalQueue,
  Workload,
  WorkloadPriorityClass,
];
