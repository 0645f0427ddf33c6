import { ClusterQueue } from './cluster-queue.js';
import { LocalQueue } from './local-queue.js';
import { ResourceFlavor } from './resource-flavor.js';
import { Workload } from './workload.js';
import { WorkloadPriorityClass } from './workload-priority-class.js';

export const queueResources = [
  ResourceFlavor,
  ClusterQueue,
  LocalQueue,
  Workload,
  WorkloadPriorityClass,
];
