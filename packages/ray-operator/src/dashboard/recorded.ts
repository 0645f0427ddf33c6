import type { RayJob } from '@headway-k8s/api';
import { publishedWaits } from '@headway-k8s/core';
import type { JobReport, RayAnswer } from './replies.js';

export const NEVER_REACHED = 'DashboardNeverReached';

/** The dashboard's last answer, as a RayJob's status records it under either operator. */
export function recordedAnswer(job: RayJob) {
  const { jobStatus, message, rayJobInfo, jobStatusCheckFailureStartTime } = job.status ?? {};
  if (jobStatusCheckFailureStartTime) return { ok: true, answer: { outage: true } } as const;
  if (publishedWaits(job).some(({ reason }) => reason === NEVER_REACHED))
    return { ok: false, error: 'each of its questions has failed' } as const;
  const answer: RayAnswer = jobStatus
    ? { job: { status: jobStatus as JobReport['status'], message, ...rayJobInfo } }
    : {};
  return { ok: true, answer } as const;
}
