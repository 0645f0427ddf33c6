export { DEFAULT_RUNTIMES } from './default-runtimes.js';
export { APPLIED_BY_TRAINJOB, TrainerLabel, TRAINJOB_CONTROLLER } from './labels.js';
export type { PodSpecPatch, RuntimePatch } from './patches.js';
export { ClusterTrainingRuntime, TrainingRuntime } from './runtime.js';
export type { MLPolicy, TrainingRuntimeSpec } from './runtime.js';
export { TrainJob } from './train-job.js';
export type { TrainJobSpec } from './train-job.js';
