// For Headway's own packages, which pin this one's exact version. Any release may change it.
export { defaultBackend } from './backends/options.js';
export { BACKENDS } from './cluster.js';
export { whyNotReady } from './operator-process.js';
export { untilWebhooksApply } from './webhook-marker.js';
export { serveDashboards } from './simulated/ray/dashboards.js';
export type { DashboardRequest, Dashboards, Director } from './simulated/ray/dashboards.js';
export { followPods } from './simulated/ray/follow-pods.js';
export type { Reply, SimulatedJob } from './simulated/ray/replies.js';
export type { SimulatedServe } from './simulated/ray/serve.js';
export { locateBinaries } from './binaries/locate.js';
export { nodesOf } from './launcher/pod-options.js';
export { Kubelet } from './node/kubelet.js';
export { CAPACITY } from './node/nodes.js';
export { SimulatedPod } from './simulated/simulated-pod.js';
export { REMOTE_COMMAND_PROTOCOL, serveRemoteCommand } from './streaming/remote-command.js';
