export type { ReplicaSpec, RunPolicy, TrainingStatus } from './fields.js';
export { JAXJob, MPIJob, MXJob, PaddleJob, PyTorchJob, TFJob, XGBoostJob } from './kinds.js';
export type { TrainingJob } from './kinds.js';
export { TrainingLabel } from './labels.js';
