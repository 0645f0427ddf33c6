export { JobSet } from './jobset.js';
export type { JobSetSpec, JobSetStatus, ReplicatedJob } from './jobset.js';
export { JOBSET_CONTROLLER, JobSetLabel } from './labels.js';
