// The entries of `status.admissionChecks`.
import type { Workload } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import { checksIn, type CheckState } from '@headway-k8s/jobs';

function pending(name: string, now: number): CheckState {
  return { name, state: 'Pending', message: '', lastTransitionTime: timestamp(now) };
}

/** One entry for each name. An answer that is already there stays. */
export function checksNamed(workload: Workload, names: readonly string[], now: number) {
  const known = workload.status?.admissionChecks ?? [];
  const checks = names
    .toSorted()
    .map((name) => known.find((check) => check.name === name) ?? pending(name, now));
  return checks.length > 0 ? checks : undefined;
}

/** Takes back the answers that are in these states. */
export function checksReset(workload: Workload, states: CheckState['state'][], now: number) {
  return workload.status?.admissionChecks?.map((check): CheckState => {
    if (!states.includes(check.state)) return check;
    return {
      ...pending(check.name, now),
      retryCount: check.state === 'Retry' ? (check.retryCount ?? 0) + 1 : check.retryCount,
      // An apply can overwrite what another manager wrote, but not remove it.
      podSetUpdates: check.podSetUpdates && [],
    };
  });
}

/** The latest time until which a Retry asks to be left alone. */
export function retryTimeOf(workload: Workload): number {
  const times = checksIn(workload, 'Retry').map(({ lastTransitionTime, requeueAfterSeconds }) =>
    requeueAfterSeconds ? Date.parse(lastTransitionTime) + requeueAfterSeconds * 1000 : 0,
  );
  return Math.max(0, ...times);
}

/** A sentence for each, such as "AdmissionCheck budget answered Retry: no funds." */
export function describeAnswers(checks: readonly CheckState[]): string {
  return checks
    .map(({ name, state, message }) => {
      const why = message && `: ${message.replace(/\.$/, '')}`;
      return `AdmissionCheck ${name} answered ${state}${why}.`;
    })
    .join(' ');
}
