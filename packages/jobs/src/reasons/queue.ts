import { LIFT_THE_REFUSAL, type Reasons } from '@headway-k8s/core';

/** Why a job has not been admitted. */
export const QUOTA_REASONS = {
  WaitingForQuota: {
    meaning:
      "It waits its turn, and the message says what it needs. This is in its Workload's `QuotaReserved` condition, and in no annotation.",
    advice:
      'Wait for a job that holds quota to end, or ask for less, for a higher priority or for more quota.',
    stall: false,
  },
  Preempted: {
    meaning: 'It is back in line. The message names the Workload that it made room for.',
    advice:
      'Wait for a job that holds quota to end, or ask for less, for a higher priority or for more quota.',
    stall: false,
  },
  WaitingForPreemptedWorkloads: {
    meaning: 'Quota is held for it until the Pods of the Workloads named have stopped.',
    advice: 'Wait. If this lasts, ask why those Workloads have not stopped.',
    stall: false,
  },
  WaitingForPodsReady: {
    meaning: 'It is next, and `blockAdmission` waits for the Pods of the Workloads named.',
    advice: 'Wait. If this lasts, ask why those Workloads are not ready.',
    stall: false,
  },
  ExceedsMaxQuota: {
    meaning: 'It would not fit even if its whole tree of cohorts were idle.',
    advice: 'Ask for less, or have the quota raised.',
    command: { verb: 'describe', about: 'ClusterQueue' },
    stall: false,
  },
  ResourceNotCovered: {
    meaning: 'Its ClusterQueue has no quota for a resource that it requests.',
    advice: 'Drop that request, or use a queue that covers the resource.',
    stall: false,
  },
  NoMatchingFlavor: {
    meaning: "No flavor of its ClusterQueue suits its Pods' selector, affinity and tolerations.",
    advice: "Change the job's node selector or tolerations, or use another queue.",
    stall: false,
  },
  NamespaceNotSelected: {
    meaning: "The ClusterQueue's `namespaceSelector` leaves its namespace out, or is absent.",
    advice: "Use another queue, or have this one's `namespaceSelector` widened.",
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
  InvalidRequests: {
    meaning: 'Its Pods break a LimitRange, or request more than their limit.',
    advice: 'Correct the requests or limits that are named.',
    stall: false,
  },
  InvalidJob: {
    meaning:
      'The job has a field that the queue finds malformed or does not support, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  InvalidWorkload: {
    meaning:
      'The Workload has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  NoQueueName: {
    meaning: 'Every job here is queued, and this one names no queue.',
    advice: 'Name a LocalQueue in the label `kueue.x-k8s.io/queue-name`.',
    stall: false,
  },
  LocalQueueDoesNotExist: {
    meaning: 'Its namespace has no LocalQueue of that name.',
    advice: 'Name a queue that exists, or have this one created.',
    command: { verb: 'get', all: 'localqueues' },
    stall: false,
  },
  ClusterQueueDoesNotExist: {
    meaning: 'Its LocalQueue leads to a ClusterQueue that is missing.',
    advice: 'Have that ClusterQueue created, or use another queue.',
    stall: false,
  },
  LocalQueueIsInactive: {
    meaning:
      "Its LocalQueue's `Active` condition is false. The message gives [the queue's own reason](#queues-that-admit-nothing).",
    advice: 'Have its owner look at it.',
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
  ClusterQueueIsInactive: {
    meaning:
      "Its ClusterQueue's `Active` condition is false. The message gives [the queue's own reason](#queues-that-admit-nothing).",
    advice: 'Have its owner look at it.',
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
  PriorityClassNotFound: {
    meaning: 'The PriorityClass or WorkloadPriorityClass that it names is missing.',
    advice: 'Have that class created, or name one that exists.',
    stall: false,
  },
  RuntimeClassNotFound: {
    meaning: 'The RuntimeClass that its Pods name is missing.',
    advice: 'Have that class created, or name one that exists.',
    stall: false,
  },
  AdmissionGated: {
    meaning: 'It is kept out of line by `kueue.x-k8s.io/admission-gated-by`.',
    advice: 'See that the controller which owns the gate is running, or remove the gate.',
    stall: false,
  },
  AdmissionChecksPending: {
    meaning: 'It holds quota, and a check has not let it through.',
    advice: "See that the check's controller runs.",
    command: { verb: 'describe', about: 'AdmissionCheck' },
    stall: false,
  },
  RequeueBackoff: {
    meaning: "It pauses after a check's `Retry`, a failed start, or Pods that were not ready.",
    advice: 'Mend what ended the last attempt, or the next will end the same way.',
    stall: false,
  },
  Deactivated: {
    meaning:
      'Its Workload is inactive. The message has the limit or the check that caused it, if one did.',
    advice: 'Queue it again.',
    stall: false,
  },
  NamespaceNotManaged: {
    meaning: 'It is suspended and names a queue, in a namespace whose jobs are never queued.',
    advice: 'Submit it in another namespace, or resume it yourself.',
    stall: false,
  },
  OwnerNotQueued: {
    meaning: 'It names a queue, but runs outside it, as it belongs to a job that has no Workload.',
    advice: "Put the queue's label on its owner.",
    stall: false,
  },
} as const satisfies Reasons;

/** Why a job and its Workload disagree. */
export const WORKLOAD_REASONS = {
  NoPods: {
    meaning: 'An admitted Job, or one of a configured kind, has no Pod.',
    advice: "Read the refusal in the message, or see that the kind's controller runs.",
    quotesRefusal: true,
    stall: { after: '30m', remedy: 'Suspend' },
  },
  PodsNotStopped: {
    meaning: 'It is suspended or deleted, but a Pod lives on, so its quota is not free yet.',
    advice: 'Wait for the Pods to stop. If this lasts, find out what keeps them.',
    stall: false,
  },
  SuspensionNotConfirmed: {
    meaning: 'It is suspended, but its controller has not reported it stopped.',
    advice: "See that the kind's controller runs.",
    stall: false,
  },
  EvictionNotCompleted: {
    meaning: 'A Workload that has no job is evicted, and still holds its quota.',
    advice: 'Have its creator stop its Pods and clear `status.admission`, or delete it.',
    stall: false,
  },
  PrebuiltWorkloadNotFound: {
    meaning: 'The Workload that it names is missing.',
    advice: 'Create that Workload, or take its name off the job.',
    stall: false,
  },
  PrebuiltWorkloadTaken: {
    meaning: "The Workload that it names is another job's.",
    advice: 'Give the job a Workload of its own.',
    stall: false,
  },
  WorkloadFinished: {
    meaning: 'Its Workload ended before it did.',
    advice: 'Delete the Workload, to queue the job again.',
    command: { verb: 'delete', about: 'Workload' },
    stall: false,
  },
  WorkloadNotDeleted: {
    meaning: 'Its old Workload is kept by a finalizer.',
    advice: "See that the finalizer's controller runs.",
    stall: false,
  },
  ErrWorkloadCompose: {
    meaning: "The API server refuses to create the job's Workload.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  WorkloadWriteRefused: {
    meaning: "The API server refuses to update the job's Workload.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  FailedToStart: {
    meaning: 'The API server refuses the edit that starts a queued job.',
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  FailedToRestore: {
    meaning: 'The API server refuses the edit that undoes what the start of a queued job added.',
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  JobWriteRefused: {
    meaning: "The API server refuses an edit of this Workload's job.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
} as const satisfies Reasons;

/** Why a queue admits nothing. */
export const INACTIVE_QUEUE_REASONS = {
  Stopped: {
    meaning:
      'The queue has a `stopPolicy`. This is in its `Active` condition, and in no annotation.',
    advice: 'Set its `stopPolicy` to `None`.',
    stall: false,
  },
  Terminating: {
    meaning: 'The ClusterQueue is being deleted.',
    advice: 'Use another queue.',
    stall: false,
  },
  InUse: {
    meaning:
      'A deleted ClusterQueue still lends quota, or a deleted flavor or check is still listed by a queue.',
    advice: 'Wait for the jobs to end, or take it out of the queues that list it.',
    stall: false,
  },
  FlavorNotFound: {
    meaning: 'A ResourceFlavor that the ClusterQueue lists is missing.',
    advice: 'Create it, or take it out of the ClusterQueue.',
    stall: false,
  },
  AdmissionCheckNotFound: {
    meaning: 'An AdmissionCheck that the ClusterQueue lists is missing.',
    advice: 'Create it, or take it out of the ClusterQueue.',
    stall: false,
  },
  AdmissionCheckInactive: {
    meaning: "A check's own controller has not marked it `Active`.",
    advice: "See that the check's controller runs.",
    stall: false,
  },
  CohortCycle: {
    meaning: 'The `parentName`s above it go round in a cycle.',
    advice: 'Remove one `parentName` of the cycle.',
    stall: false,
  },
  InvalidFlavor: {
    meaning:
      'A ResourceFlavor has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    stall: false,
  },
  InvalidAdmissionCheck: {
    meaning:
      'An AdmissionCheck has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    stall: false,
  },
  InvalidCohort: {
    meaning: 'A Cohort has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    stall: false,
  },
} as const satisfies Reasons;
