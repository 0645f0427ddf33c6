export { ensurePodGroup, gangUse, releasePodGroup } from './pod-group.js';
export type { GangStep } from './pod-group.js';
export { gangResources } from './resources.js';
export { gangScheduler } from './schedulers.js';
export type { GangScheduler } from './schedulers.js';
