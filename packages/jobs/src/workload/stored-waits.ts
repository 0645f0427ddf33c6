// What a stored Workload says that it waits for, whichever queue operator wrote it.
import type { Workload } from '@headway-k8s/api';
import { findCondition, trueCondition, type WaitReason } from '@headway-k8s/core';
import { checksIn, evictionOf, finishOf, heldAdmission, isDeactivated, isOnHold } from './state.js';
import { replacementWaitOf, VERDICT } from './state.js';

export interface StoredWait {
  readonly reason: WaitReason;
  readonly message: string;
  readonly since: string;
}

const INADMISSIBLE: unknown[] = ['Inadmissible', 'Misconfigured', 'Suspended'];

/** Why a Workload holds no quota. */
export function waitForQuota(workload: Workload): StoredWait | undefined {
  if (heldAdmission(workload) ?? finishOf(workload)) return undefined;
  const { conditions, requeueState } = workload.status ?? {};
  const reserved = findCondition(conditions, 'QuotaReserved');
  const evicted = evictionOf(workload);
  const lastMove = trueCondition(conditions, 'Requeued') ?? evicted;
  const wait = (reason: WaitReason, ...sentences: (string | undefined)[]) => ({
    reason,
    message: [...new Set(sentences)].filter(Boolean).join(' ') || 'It holds no quota yet.',
    since: lastMove?.lastTransitionTime ?? workload.metadata.creationTimestamp,
  });

  if (isDeactivated(workload))
    return wait('Deactivated', evicted?.message ?? 'Its Workload is deactivated.');
  if (requeueState?.requeueAt) return wait('RequeueBackoff', reserved?.message);
  if (isOnHold(workload)) return wait('OnHold', reserved?.message);
  if (replacementWaitOf(workload)) return wait('WaitingForReplacementPods', reserved?.message);
  if (INADMISSIBLE.includes(reserved?.reason)) return wait('Inadmissible', reserved?.message);
  const verdict = trueCondition(conditions, VERDICT);
  if (verdict) return wait(verdict.reason as WaitReason, reserved?.message);
  if (evicted?.reason === 'Preempted') return wait('Preempted', evicted.message, reserved?.message);
  return wait('WaitingForQuota', reserved?.message);
}

/** Why a Workload that holds quota is not admitted. */
export function waitForChecks(workload: Workload): StoredWait | undefined {
  const { conditions } = workload.status ?? {};
  const reserved = trueCondition(conditions, 'QuotaReserved');
  const pending = checksIn(workload, 'Pending');
  if (!reserved || pending.length === 0 || trueCondition(conditions, 'Admitted')) return undefined;
  return {
    reason: 'AdmissionChecksPending',
    message: `It holds quota and waits for AdmissionCheck ${pending.map(({ name }) => name).join(', ')}.`,
    since: reserved.lastTransitionTime,
  };
}
