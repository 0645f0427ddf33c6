export { RayCluster } from './cluster.js';
export type {
  HeadGroupSpec,
  RayClusterSpec,
  RayClusterStatus,
  WorkerGroupSpec,
} from './cluster.js';
export { RayAnnotation, RayLabel, RayManager } from './labels.js';
export { RayCronJob } from './cron-job.js';
export { RayJob } from './job.js';
export type { RayJobSpec, RayJobStatus } from './job.js';
export { RayService } from './service.js';
export type { RayServiceSpec, RayServiceStatus, RayServiceStatuses } from './service.js';
