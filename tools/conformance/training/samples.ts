// Which Pods of each sample exit, and which of those exits upstream's success rules wait for.

/** Pods go by their names less the job's. They exit 0; those not named keep running. */
export interface Story {
  /** These exit first, and the job must go on. */
  readonly notEnough?: string[];
  /** The job succeeds when this one exits. */
  readonly decides: string;
}

const BY_MASTER: Story = { decides: 'master-0' };
const BY_MASTER_NOT_A_WORKER: Story = { notEnough: ['worker-0'], decides: 'master-0' };
const BY_BOTH_WORKERS: Story = { notEnough: ['worker-0'], decides: 'worker-1' };
const BY_ANY_WORKER: Story = { decides: 'worker-1' };

export const STORIES: Record<string, Story> = {
  'byteps--dist_gpu_v1.yaml': {
    notEnough: ['worker-0', 'worker-1', 'server-0'],
    decides: 'scheduler-0',
  },
  'jax--cpu-demo--demo.yaml': BY_BOTH_WORKERS,
  'jax--jax-dist-spmd-mnist--jaxjob_dist_spmd_mnist_gloo.yaml': BY_BOTH_WORKERS,
  'mpi--tensorflow-mnist-elastic.yaml': { decides: 'launcher' },
  'mxjob_dist_v1.yaml': { notEnough: ['worker-0'], decides: 'scheduler-0' },
  'paddlepaddle--simple-cpu.yaml': BY_BOTH_WORKERS,
  'paddlepaddle--simple-gpu.yaml': BY_BOTH_WORKERS,
  'pytorch--cpu-demo--demo.yaml': BY_MASTER_NOT_A_WORKER,
  'pytorch--elastic--echo--echo.yaml': BY_ANY_WORKER,
  'pytorch--elastic--imagenet--imagenet.yaml': BY_ANY_WORKER,
  'pytorch--mnist--v1--pytorch_job_mnist_gloo.yaml': BY_MASTER,
  'pytorch--mnist--v1--pytorch_job_mnist_nccl.yaml': BY_MASTER_NOT_A_WORKER,
  'pytorch--simple.yaml': BY_MASTER_NOT_A_WORKER,
  'pytorch--smoke-dist--pytorch_job_sendrecv.yaml': BY_MASTER_NOT_A_WORKER,
  'tensorflow--distribution_strategy--multi_worker_tfjob.yaml': { decides: 'worker-0' },
  'tensorflow--mnist_with_summaries--tf_job_mnist.yaml': { decides: 'worker-0' },
  'tensorflow--simple.yaml': { notEnough: ['worker-1'], decides: 'worker-0' },
  // Upstream never ends an MXJob that has no Scheduler. Here it must end once all its Pods have.
  'tune--mx_job_tune_gpu_v1.yaml': {
    notEnough: ['tunerserver-0', 'tunertracker-0'],
    decides: 'tuner-0',
  },
  'xgboost--smoke-dist--xgboostjob_v1_rabit_test.yaml': BY_MASTER_NOT_A_WORKER,
  'xgboost--smoke-dist--xgboostjob_v1alpha1_rabit_test.yaml': BY_MASTER_NOT_A_WORKER,
  'xgboost--xgboost-dist--xgboostjob_v1_iris_predict.yaml': BY_MASTER,
  'xgboost--xgboost-dist--xgboostjob_v1_iris_train.yaml': BY_MASTER_NOT_A_WORKER,
  'xgboost--xgboost-dist--xgboostjob_v1_iris_train_local.yaml': BY_MASTER_NOT_A_WORKER,
  'xgboost--xgboostjob.yaml': BY_MASTER_NOT_A_WORKER,
};

/** kubectl's strict validation refuses these, for a field that a Pod template does not have. */
export const STRAY_TEMPLATE_FIELDS: Record<string, string> = {
  'xgboost--smoke-dist--xgboostjob_v1alpha1_rabit_test.yaml':
    'spec.xgbReplicaSpecs.Master.template.apiVersion',
};
