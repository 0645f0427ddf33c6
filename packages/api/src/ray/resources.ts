import { RayCluster } from './cluster.js';
import { RayCronJob } from './cron-job.js';
import { RayJob } from './job.js';

export const rayResources = [RayCluster, RayJob, RayCronJob];
