// What a stored Workload says of itself, whichever queue operator wrote it.
import type { Workload } from '@headway-k8s/api';
import { findCondition, isDeleting, trueCondition } from '@headway-k8s/core';

export interface StoredWait {
  readonly reason: string;
  readonly message: string;
  readonly since: string;
}

/** What only Headway's scheduler knows, such as that a Workload can never fit. */
const VERDICT = 'headway.dev/Verdict';

export const isFinished = ({ status }: Workload) => !!trueCondition(status?.conditions, 'Finished');

export const isCurrent = (workload: Workload) => !isFinished(workload) && !isDeleting(workload);

export const isDeactivated = ({ spec }: Workload) => spec?.active === false;

export const holdsQuota = (workload: Workload) =>
  !!trueCondition(workload.status?.conditions, 'QuotaReserved') && !isFinished(workload);

/** Why it holds no quota. */
export function waitForQuota(workload: Workload): StoredWait | undefined {
  if (holdsQuota(workload) || isFinished(workload)) return undefined;
  const { conditions, requeueState } = workload.status ?? {};
  const reserved = findCondition(conditions, 'QuotaReserved');
  const evicted = trueCondition(conditions, 'Evicted');
  const lastMove = trueCondition(conditions, 'Requeued') ?? evicted;
  const wait = (reason: string, ...sentences: (string | undefined)[]) => ({
    reason,
    message: [...new Set(sentences)].filter(Boolean).join(' ') || 'It holds no quota yet.',
    since: lastMove?.lastTransitionTime ?? workload.metadata.creationTimestamp,
  });

  if (isDeactivated(workload))
    return wait('Deactivated', evicted?.message ?? 'Its Workload is deactivated.');
  if (requeueState?.requeueAt) return wait('RequeueBackoff', reserved?.message);
  if (reserved?.reason === 'Inadmissible') return wait(reserved.reason, reserved.message);
  const verdict = trueCondition(conditions, VERDICT);
  if (verdict) return wait(verdict.reason, reserved?.message);
  if (evicted?.reason === 'Preempted') return wait('Preempted', evicted.message, reserved?.message);
  return wait('WaitingForQuota', reserved?.message);
}

/** Why it holds quota and is not admitted. */
export function waitForChecks(workload: Workload): StoredWait | undefined {
  const { conditions, admissionChecks = [] } = workload.status ?? {};
  const reserved = trueCondition(conditions, 'QuotaReserved');
  const pending = admissionChecks.filter(({ state }) => state === 'Pending');
  if (!reserved || pending.length === 0 || trueCondition(conditions, 'Admitted')) return undefined;
  return {
    reason: 'AdmissionChecksPending',
    message: `It holds quota and waits for AdmissionCheck ${pending.map(({ name }) => name).join(', ')}.`,
    since: reserved.lastTransitionTime,
  };
}
