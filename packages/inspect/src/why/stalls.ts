// What the stall policy has stored on a job, which outlasts its Pods.
import {
  containerStatusesOf,
  isKeptPod,
  timestamp,
  type KubeObject,
  type Pod,
} from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import { refOf } from '../cluster/ref.js';
import { defaultContainer } from '../objects/pods.js';
import type { Diagnosis } from './diagnosis.js';
import { lastLines } from './logs.js';
import type { Finding, Report, Timer } from './report.js';

const VERBS = { Fail: 'fail', Suspend: 'suspend', Retry: 'restart' } as const;

/** The stall action that is still to come. Once it is overdue, the job's wait explains it instead. */
export function stallTimers(job: KubeObject, now: number): Timer[] {
  const { due } = stallRecordOf(job).stall ?? {};
  if (!due || due.at <= now) return [];
  return [{ at: timestamp(due.at), effect: `the stall policy will ${VERBS[due.take]} it` }];
}

/** The end of the log that was kept when the policy failed a job. */
export async function keptLog(
  diagnosis: Diagnosis,
  job: KubeObject,
  pods: readonly Pod[],
): Promise<Pick<Finding, 'log' | 'next'> | undefined> {
  const { action, evidence } = stallRecordOf(job);
  const pod = pods.find((one) => isKeptPod(one) && one.metadata.uid === action?.keeps);
  if (!pod || action?.take !== 'Fail') return undefined;
  const hasStarted = ({ name }: { name: string }) =>
    containerStatusesOf(pod).some((one) => one.name === name && one.containerID);
  const atFault = evidence?.podUid === action.keeps ? evidence?.container : undefined;
  const candidates = [
    { name: defaultContainer(pod) ?? '' },
    ...(pod.spec.initContainers ?? []).toReversed(),
  ];
  const container = atFault ?? (candidates.find(hasStarted) ?? candidates[0])?.name ?? '';
  const logs = diagnosis.command('headway', 'logs', refOf(pod), '-c', container);
  return {
    log: await lastLines(diagnosis, pod, container),
    next: { advice: 'Read the whole log, which is kept until the job is deleted', command: logs },
  };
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
