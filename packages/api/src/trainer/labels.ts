export const TRAINER_API = { group: 'trainer.kubeflow.org', version: 'v1alpha1' } as const;

export const TrainerLabel = {
  /** On a runtime's Job templates: `trainer`, `dataset-initializer` or `model-initializer`. */
  ancestor: 'trainer.kubeflow.org/trainjob-ancestor-step',
  /** On a runtime. Kubeflow's SDK ignores one without it. */
  framework: 'trainer.kubeflow.org/framework',
} as const;

/** The `spec.managedBy` that means the same as none. */
export const TRAINJOB_CONTROLLER = 'trainer.kubeflow.org/trainjob-controller';

/** An annotation on each JobSet that the Training operator runs for a TrainJob. */
export const APPLIED_BY_TRAINJOB = 'training.headway.dev/applied';
