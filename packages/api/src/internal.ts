// For Headway's own packages, which pin this one's exact version. Any release may change it.
export { missingPods, podsWanted, worksThroughList } from './batch/missing-pods.js';
export { crdsWithEmbeddedTypes } from './crds.js';
export { EMBEDS } from './schema/embedded.js';
export {
  ensurePodGroup,
  gangUse,
  ownPodGroup,
  podGroupWait,
  releasePodGroup,
} from './gang/pod-group.js';
export type { GangStep } from './gang/pod-group.js';
export { gangResources } from './gang/resources.js';
export { gangScheduler } from './gang/schedulers.js';
export type { Amounts, GangRequest, GangScheduler } from './gang/schedulers.js';
export { confinementOf } from './pods/confinement.js';
export { sizeLimitErrors } from './pods/size-limits.js';
export { formatQuantity, ONE, parseQuantity, roundUp } from './quantities/quantity.js';
export { TRAINING_KINDS } from './training/kinds.js';
export { parking, PARKING_USE } from './queue/parking.js';
