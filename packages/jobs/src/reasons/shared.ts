// The waits that several operators give.
import { CREATION_REFUSED, LIFT_THE_REFUSAL, type Reasons } from '@headway-k8s/core';

export const JOB_REASONS = {
  InvalidSpec: {
    meaning:
      'The object has a field that is malformed or not supported. For a JobSet or a training job, this means an edit after its start, which you should revert. One that was invalid from the start fails instead.',
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  Suspended: {
    meaning:
      'The job is suspended, and no queue will resume it. This reason is not written to an annotation.',
    advice: 'Resume it.',
    stall: false,
  },
  ManagedElsewhere: {
    meaning:
      '`managedBy` leaves the job to another controller. This reason is written to an annotation only for a training job that names neither the Training operator nor MultiKueue.',
    advice:
      'Start that controller, or submit the job again without `managedBy`, which cannot be edited.',
    stall: false,
  },
  RestartBackoff: {
    meaning: 'The job backs off before its next attempt, or before a Pod is replaced.',
    advice: 'Fix what ended the last attempt, or the next will end the same way.',
    stall: false,
  },
  PodCreationFailed: {
    meaning: "The API server refuses a Job's Pods. The message quotes it.",
    ...LIFT_THE_REFUSAL,
    stall: CREATION_REFUSED,
  },
  PodsMissing: {
    meaning:
      'A Job lacks Pods, because the Job controller backs off after a failed Pod or its parallelism is 0.',
    advice:
      "Read the last failed Pod's log. If none has failed, see that kube-controller-manager runs.",
    stall: false,
  },
  PodFailed: {
    meaning: 'A Pod has ended in failure, and is not replaced yet.',
    advice: 'Read its log.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  SidecarNotEnding: {
    meaning:
      "A Pod's main container has succeeded, but a sidecar keeps the Pod running, and so its Job cannot complete.",
    advice:
      'Have the sidecar exit. Next time, make it an init container with `restartPolicy: Always`, or turn off its injection.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  PodNotSelected: {
    meaning: "The selector of the job's own Service has been changed, and leaves out a Pod.",
    advice: 'Delete the Service, and the operator makes it again.',
    command: { verb: 'delete', about: 'Service' },
    stall: { after: '15m', remedy: 'Suspend' },
  },
  PodTerminating: {
    meaning: 'A Pod is stopping: to free its name, for a suspension, or after an attempt.',
    advice: 'Wait for their grace period.',
    stall: false,
  },
  PodsTerminating: {
    meaning: 'Pods are stopping: to free a name, for a suspension, or after an attempt.',
    advice: 'Wait for their grace period.',
    stall: false,
  },
  JobStopping: {
    meaning:
      'A Workload waits for its job to stop, or a JobSet waits for one of its Jobs to stop before it resumes.',
    advice: 'Wait. If this lasts, ask why that job has not stopped.',
    stall: false,
  },
  JobTerminating: {
    meaning: 'An old Job or JobSet must be gone first, and is still being deleted.',
    advice: 'Wait. If this lasts, ask why that object has not gone.',
    stall: { after: '1h', remedy: 'Suspend', awaitsDeletion: true },
  },
  FailedToStop: {
    meaning:
      'The API server refuses to suspend a queued job; or the call to stop a job in Ray failed.',
    advice: 'Fix what the message objects to.',
    quotesRefusal: true,
    onlyInOperator: true,
    stall: false,
  },
  PodGroupPending: {
    meaning: "The gang scheduler has not admitted the job's PodGroup.",
    advice: 'See that the gang scheduler runs and that its queue has room.',
    command: { verb: 'describe', about: 'PodGroup' },
    stall: { after: '30m', remedy: 'Suspend', onlyWithQuota: true },
  },
  PodGroupPartlyScheduled: {
    meaning: 'Some of its Pods hold Nodes, and the gang scheduler does not admit the rest.',
    advice:
      "Make room in the scheduler's queue, or suspend and resume the job, so that its Pods are placed together.",
    command: { verb: 'describe', about: 'PodGroup' },
    stall: { after: '15m', remedy: 'Retry' },
  },
  PodGroupTerminating: {
    meaning: 'An old PodGroup of the same name is still being deleted.',
    advice: "Wait. If this lasts, see that its finalizer's controller runs.",
    stall: { after: '1h', remedy: 'Suspend' },
  },
} as const satisfies Reasons;
