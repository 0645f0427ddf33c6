import { type Reasons } from '@headway-k8s/core';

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
} as const satisfies Reasons;
