import type { Reasons } from '../../decision/reason.js';
import { OPERATOR_REASONS, WRITE_REASONS } from '../../decision/runtime-reasons.js';
import { POD_REASONS } from '../pods/pod-reasons.js';

/** The waits that the stall policy gives a job itself. */
export const STALL_REASONS = {
  NoProgress: {
    meaning:
      "The job's Pods run, but none has logged a line within its `headway.dev/progress-timeout`, which is an hour for a job with GPUs.",
    advice: 'Look for a deadlock or a hung collective. If it is only quiet, raise the timeout.',
    stall: { after: '0s', remedy: 'Retry' },
  },
  RestartLoop: {
    meaning:
      'Its Pods keep failing and being replaced. The message has the count, the rate and the last cause.',
    advice: 'Read the log of a Pod as it fails, and fix the cause.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  RankRestartedAlone: {
    meaning:
      'One rank has started again while its peers ran on, and the job has been silent since. Most programs cannot take a rank back.',
    advice:
      'Suspend and resume the job, so that all its ranks start together. If it is only quiet, set `headway.dev/progress-timeout` to `0`.',
    stall: { after: '15m', remedy: 'Retry' },
  },
  KeptPodStopping: {
    meaning: 'The job starts again once the Pod that an action kept for its log has stopped.',
    advice: 'Wait for its grace period.',
    stall: false,
  },
  LogsUnreadable: {
    meaning:
      "The job has GPUs or a progress timeout, but the operator cannot read its Pods' logs, so it would not see a hang.",
    advice: "Fix what the message names, such as the operator's right to read logs.",
    stall: false,
  },
  InvalidStallPolicy: {
    meaning:
      'An annotation of the [stall policy](stalls.md), on the job or its namespace, is misspelt, malformed or not allowed. The job runs on.',
    advice: 'Correct the annotation that is named.',
    stall: false,
  },
} as const satisfies Reasons;

/** Every wait that this package can give. */
export const CORE_REASONS = {
  ...OPERATOR_REASONS,
  ...WRITE_REASONS,
  ...POD_REASONS,
  ...STALL_REASONS,
};
