import { type Reasons } from '@headway-k8s/core';

/** The causes that `headway why` and `headway jobs` find, and no operator writes. */
export const INSPECTION_REASONS = {
  Inadmissible: {
    meaning:
      "The job's Workload says that its queue is missing or inactive, and you lack the rights to see which.",
    advice: 'Have the queue fixed, or name another.',
    command: { verb: 'describe', all: 'localqueues' },
    stall: false,
  },
  Queued: {
    meaning: 'The job is suspended for a queue, and you may not read its Workload.',
    advice: 'Ask for the right to read Workloads and LocalQueues in this namespace.',
    stall: false,
  },
  NoNodeFits: {
    meaning: 'A Pod asks for more than the largest Node has, whatever quota is free.',
    advice:
      'If an autoscaler is to add a larger Node, wait for it. Otherwise add one, or split the work into smaller Pods.',
    stall: false,
  },
  PodGroupUnschedulable: {
    meaning:
      "The Pods of its PodGroup cannot be placed together. The message has the gang scheduler's words.",
    advice: 'Free Nodes for the whole group, or make it smaller.',
    command: { verb: 'describe', about: 'PodGroup' },
    stall: false,
  },
  PodGroupNotFound: {
    meaning: 'A Pod names a PodGroup that is missing.',
    advice: 'Create the PodGroup, or correct its name in the Pod template.',
    stall: false,
  },
  SecretNotFound: {
    meaning: 'A Pod needs a Secret that is missing.',
    advice: 'Create it, or correct the name in the job.',
    stall: false,
  },
  ConfigMapNotFound: {
    meaning: 'A Pod needs a ConfigMap that is missing.',
    advice: 'Create it, or correct the name in the job.',
    stall: false,
  },
  PersistentVolumeClaimNotFound: {
    meaning: 'A Pod needs a PersistentVolumeClaim that is missing.',
    advice: 'Create it, or correct the name in the job.',
    stall: false,
  },
  OOMKilled: {
    meaning: 'A container was killed for using more memory than it may.',
    advice: 'Raise its memory request and limit, or have it use less.',
    stall: false,
  },
  ChildrenTerminating: {
    meaning: 'The object is being deleted, and waits for its children to be deleted first.',
    advice: 'Wait for its Pods to stop.',
    stall: false,
  },
  FinalizerPending: {
    meaning: 'The object is being deleted, and a finalizer keeps it.',
    advice:
      'Start the controller that owns the finalizer. If that is gone for good, remove the finalizer.',
    stall: false,
  },
  Stalled: {
    meaning: 'The [stall policy](stalls.md) suspended the job, for the cause in the message.',
    advice: 'Fix the cause, and resume it.',
    stall: false,
  },
  Failed: {
    meaning: 'The job has failed, and waits for nothing.',
    advice: 'Fix the cause, and submit the job again.',
    stall: false,
  },
  NoOperator: {
    meaning: "Nobody holds the operator's Lease.",
    advice: 'Install or start the operator.',
    stall: false,
  },
  KindNotServed: {
    meaning: 'The operator runs with this kind turned off.',
    advice: "Have the kind turned on in the operator's flags.",
    stall: false,
  },
  StepPending: {
    meaning: 'The operator has a write to make, and has not made it yet.',
    advice: "Ask again in a moment. If this lasts, read the operator's log.",
    stall: false,
  },
} as const satisfies Reasons;
