export type { ReplicaSpec, RunPolicy, TrainingStatus } from './fields.js';
export { JAXJob, MXJob, PaddleJob, PyTorchJob, TFJob, XGBoostJob } from './kinds.js';
export type { TrainingJob } from './kinds.js';
export { MPIJob, MPIJobV2 } from './mpi-job.js';
export { MPI_CONTROLLER, TRAINING_CONTROLLER, TrainingLabel } from './labels.js';
