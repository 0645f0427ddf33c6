import type { RayJob } from '@headway-k8s/api';
import type { JobReport, RayAnswer } from './replies.js';

/** The dashboard's last answer, as a RayJob's status records it under either operator. */
export function recordedAnswer({ status = {} }: RayJob) {
  const { jobStatus, message, rayJobInfo, jobStatusCheckFailureStartTime } = status;
  if (jobStatusCheckFailureStartTime) {
    return { ok: false, error: "the operator's last question about it failed" } as const;
  }
  const answer: RayAnswer = jobStatus
    ? { job: { status: jobStatus as JobReport['status'], message, ...rayJobInfo } }
    : {};
  return { ok: true, answer } as const;
}
