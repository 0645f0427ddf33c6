// The waits that the runtime gives any object, when a read, a write or a decision fails.
import { CREATION_REFUSED, LIFT_THE_REFUSAL, type Reasons } from './reason.js';

export const OPERATOR_REASONS = {
  CRDNotInstalled: {
    meaning: 'A kind that the job needs, such as a PodGroup, is absent.',
    advice: 'Have that CRD installed. The job goes on by itself.',
    stall: { after: '15m', remedy: 'Suspend' },
  },
  VersionNotServed: {
    meaning: 'A CRD that the job needs is installed, but lacks the version that Headway uses.',
    advice: 'Have that CRD upgraded. The job goes on by itself.',
    stall: { after: '15m', remedy: 'Suspend' },
  },
  Forbidden: {
    meaning: 'The operator may not read a kind.',
    advice: "Restore the operator's rights, as by upgrading its chart.",
    onlyInOperator: true,
    stall: false,
  },
  CacheNotSynced: {
    meaning: 'The operator cannot yet list a kind.',
    advice: "Wait. If this lasts, read the operator's log.",
    onlyInOperator: true,
    stall: false,
  },
  CacheFull: {
    meaning: "The namespace's large objects fill their share of the operator's memory.",
    advice:
      "Delete large jobs, Pods or Services that are not needed, or raise the operator's memory limit.",
    onlyInOperator: true,
    stall: false,
  },
  APIServerUnreachable: {
    meaning: 'A write got no answer from the API server, or a server error.',
    advice: 'See that the API server is healthy, and that the operator can reach it.',
    onlyInOperator: true,
    stall: false,
  },
  ReadFailed: {
    meaning: 'A read got no answer from the API server, or an error.',
    advice: 'See that the API server is healthy, and that the operator can reach it.',
    onlyInOperator: true,
    stall: false,
  },
  ActionFailed: {
    meaning: 'A call to an outside system failed.',
    advice: "Read the operator's log.",
    onlyInOperator: true,
    stall: false,
  },
  OperatorError: {
    meaning: "The operator's decision threw an exception. That is a bug in Headway.",
    advice: "Report it, with the stack from the operator's log.",
    onlyInOperator: true,
    stall: false,
  },
} as const satisfies Reasons;

export const WRITE_REASONS = {
  'FailedToCreate…': {
    meaning:
      "A quota, webhook or policy refuses a child, as in Ray's `FailedToCreateWorkerPod`. The message has the refusal.",
    ...LIFT_THE_REFUSAL,
    stall: CREATION_REFUSED,
  },
  'FailedToUpdate…': {
    meaning: "An update of a child is refused, as in Ray's `FailedToUpdateService`.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  'FailedToDelete…': {
    meaning: "The deletion of a child is refused, as in Ray's `FailedToDeleteHeadPod`.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  'FailedCreate…': {
    meaning:
      "A quota, webhook or policy refuses a child, as in a training job's `FailedCreatePod` or a RayCluster's `ReplicaFailure`. A child that the API server calls invalid fails a training job that has not started.",
    ...LIFT_THE_REFUSAL,
    stall: CREATION_REFUSED,
  },
  'FailedUpdate…': {
    meaning: "An update of a child is refused, as a RayCluster's `ReplicaFailure` words it.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  'FailedDelete…': {
    meaning: 'The deletion of a child is refused, as in `FailedDeletePod`.',
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  WriteRefused: {
    meaning: 'The API server or a webhook refused some other write. The message has its words.',
    ...LIFT_THE_REFUSAL,
    onlyInOperator: true,
    stall: false,
  },
  NameTaken: {
    meaning:
      "Someone else's object has a child's name, or an earlier RayCluster's head is still there.",
    advice: 'Rename the job, or delete what has the name if nobody needs it.',
    command: { verb: 'describe', about: 'blocker' },
    stall: { after: '15m', remedy: 'Suspend' },
  },
  NamespaceTerminating: {
    meaning: 'Nothing can be created in the namespace any more.',
    advice: 'Submit the job in another namespace.',
    stall: false,
  },
  WriteConflict: {
    meaning: 'Another writer keeps changing the object first.',
    advice: 'Find that writer in `managedFields`, and stop it.',
    onlyInOperator: true,
    stall: false,
  },
} as const satisfies Reasons;
