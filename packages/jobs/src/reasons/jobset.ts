import { CREATION_REFUSED, LIFT_THE_REFUSAL, type Reasons } from '@headway-k8s/core';

export const JOBSET_REASONS = {
  DependencyNotMet: {
    meaning: 'A replicated job waits for one that its `dependsOn` names.',
    advice: 'Wait for the earlier Jobs. Nothing is known to be wrong with them.',
    stall: false,
  },
  StartupOrder: {
    meaning: 'A replicated job waits for the one before it, as the startup policy is `InOrder`.',
    advice: 'Wait for the earlier Jobs. Nothing is known to be wrong with them.',
    stall: false,
  },
  JobCreationFailed: {
    meaning: 'A quota, webhook or policy refuses one of its Jobs. The message has the refusal.',
    ...LIFT_THE_REFUSAL,
    stall: CREATION_REFUSED,
  },
  HeadlessServiceCreationFailed: {
    meaning:
      'A quota, webhook or policy refuses its headless Service. The message has the refusal.',
    ...LIFT_THE_REFUSAL,
    stall: CREATION_REFUSED,
  },
  PVCCreationFailed: {
    meaning: 'A quota, webhook or policy refuses one of its claims. The message has the refusal.',
    ...LIFT_THE_REFUSAL,
    stall: CREATION_REFUSED,
  },
  SubdomainTaken: {
    meaning:
      "Another Service has the name of the JobSet's subdomain, and would give its Pods no DNS records.",
    advice: 'Choose another `network.subdomain`, or delete that Service.',
    command: { verb: 'describe', about: 'blocker' },
    stall: { after: '15m', remedy: 'Suspend' },
  },
  ClaimTerminating: {
    meaning: 'An old PersistentVolumeClaim must be gone first, and is still being deleted.',
    advice: 'Wait. If this lasts, ask why that object has not gone.',
    stall: { after: '1h', remedy: 'Suspend' },
  },
} as const satisfies Reasons;
