import { CREATION_REFUSED, LIFT_THE_REFUSAL, type Reasons } from '@headway-k8s/core';

export const TRAINING_REASONS = {
  SidecarRunning: {
    meaning:
      "A Pod's main container has ended, and its other containers have the grace period to end too.",
    advice: 'Wait, or have the sidecar end with the main container.',
    stall: false,
  },
  PodsStillRunning: {
    meaning: 'The job has ended, but a Pod still holds resources.',
    advice: 'Delete the Pod or the job, or set `cleanPodPolicy` next time.',
    stall: false,
  },
  RuntimeNotFound: {
    meaning: 'The TrainingRuntime or ClusterTrainingRuntime that a TrainJob names does not exist.',
    advice: 'Create that runtime, and the job goes on by itself. Or submit the job with another.',
    command: { verb: 'get', all: 'clustertrainingruntimes,trainingruntimes' },
    stall: { after: '15m', remedy: 'Suspend' },
  },
  InvalidRuntime: {
    meaning: "A TrainJob's runtime, or the job's snapshot of it, has a field that is malformed.",
    advice:
      'Correct the field that is named. A snapshot that is deleted is made again from the runtime.',
    stall: false,
  },
  TrainJobResourcesCreationFailed: {
    meaning:
      "A quota, webhook or policy refuses a TrainJob's JobSet, ConfigMap or Secret. The message has the refusal.",
    ...LIFT_THE_REFUSAL,
    stall: CREATION_REFUSED,
  },
  JobSetNotStarted: {
    meaning: "A TrainJob's JobSet exists, but has no status.",
    advice: "Install or start a JobSet operator, either Headway's or upstream's.",
    stall: { after: '15m', remedy: 'Suspend' },
  },
} as const satisfies Reasons;
