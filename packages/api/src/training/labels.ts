const PREFIX = 'training.kubeflow.org/';

/** On a training job's Pods and Services. Kubeflow's SDK selects by them. */
export const TrainingLabel = {
  operator: `${PREFIX}operator-name`,
  job: `${PREFIX}job-name`,
  type: `${PREFIX}replica-type`,
  index: `${PREFIX}replica-index`,
  role: `${PREFIX}job-role`,
} as const;

/** The `spec.runPolicy.managedBy` that means the same as none. */
export const TRAINING_CONTROLLER = 'kubeflow.org/training-operator';
/** The same, for an MPIJob of `v2beta1`. */
export const MPI_CONTROLLER = 'kubeflow.org/mpi-operator';
