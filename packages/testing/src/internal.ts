// For Headway's own tests. Any release may change it.
export { modelClient } from './simulator/model/client.js';
export { COUNTED, simulate } from './simulator/simulate.js';
export type { Run, SystemUnderTest } from './simulator/simulate.js';
export { refusal, startFaultProxy } from './fault-proxy.js';
export type { Exchange, FaultProxy } from './fault-proxy.js';
export { Dice } from './simulator/dice.js';
export { instanceFor, Process } from './simulator/process.js';
export { createQueues } from './simulator/scenario/queues.js';
export { NAMESPACE, World } from './simulator/world.js';
export { runCollector } from './simulator/cluster/garbage-collector.js';
export { runJobController } from './simulator/cluster/job-controller.js';
export { Refusal } from './simulator/model/store.js';
export { Stream } from './simulator/model/stream.js';
export { Network } from './simulator/network.js';
export { BAD_NODE_COUNTS, simulateBadNodes } from './simulator/scenario/bad-nodes/run.js';
