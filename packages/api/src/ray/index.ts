export { RayCluster } from './cluster.js';
export type {
  HeadGroupSpec,
  RayClusterSpec,
  RayClusterStatus,
  WorkerGroupSpec,
} from './cluster.js';
export { RayAnnotation, RayLabel, RayManager } from './labels.js';
