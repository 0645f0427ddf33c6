export type {
  Backend,
  Cluster,
  ClusterOptions,
  LocalCluster,
  LocalClusterOptions,
  NodeSpec,
  PodMode,
  Program,
} from './cluster.js';
export { startCluster } from './backends/start.js';
export { NamespacesRefused } from './launcher/namespaces.js';
export { startLocalCluster } from './launcher/start.js';
export { stopLocalCluster } from './launcher/stop.js';
export { installOperator } from './operator-process.js';
export type { InstalledOperator, OperatorProcess } from './operator-process.js';
