// What the stall policy has stored on a job, which outlasts its Pods.
import { timestamp, type KubeObject } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import type { Report, Timer } from './report.js';

const VERBS = { Fail: 'fail', Suspend: 'suspend', Retry: 'restart' } as const;

/** The stall action that is still to come. Once it is overdue, the job's wait explains it instead. */
export function stallTimers(job: KubeObject, now: number): Timer[] {
  const { due } = stallRecordOf(job).stall ?? {};
  if (!due || due.at <= now) return [];
  return [{ at: timestamp(due.at), effect: `the stall policy will ${VERBS[due.take]} it` }];
}

export function storedOn(job: KubeObject): Pick<Report, 'evidence' | 'stallAction'> {
  const { evidence, action } = stallRecordOf(job);
  const { podUid, at = 0, pod, ...fault } = evidence ?? {};
  return {
    evidence: pod === undefined ? undefined : { pod, ...fault, at: timestamp(at) },
    stallAction: action && {
      action: action.take,
      message: action.message,
      at: timestamp(action.at),
    },
  };
}
