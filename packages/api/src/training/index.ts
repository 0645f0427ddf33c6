export type { ReplicaSpec, RunPolicy, TrainingStatus } from './fields.js';
export { JAXJob, MPIJob, MXJob, PaddleJob, PyTorchJob, TFJob, XGBoostJob } from './kinds.js';
export type { TrainingJob } from './kinds.js';
export { TRAINING_CONTROLLER, TrainingLabel } from './labels.js';
