// The entries of `status.admissionChecks`.
import type { Workload } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import { checksIn, type CheckState } from '@headway-k8s/jobs';

function pending(name: string, now: number): CheckState {
  return { name, state: 'Pending', message: '', lastTransitionTime: timestamp(now) };
}

/** An entry for each named check. An existing entry keeps its state. */
export function checksNamed(workload: Workload, names: readonly string[], now: number) {
  const known = workload.status?.admissionChecks ?? [];
  const checks = names
    .toSorted()
    .map((name) => known.find((check) => check.name === name) ?? pending(name, now));
  return checks.length > 0 ? checks : undefined;
}

/** Resets to Pending the checks that are in these states. */
export function checksReset(workload: Workload, states: CheckState['state'][], now: number) {
  return workload.status?.admissionChecks?.map((check): CheckState => {
    if (!states.includes(check.state)) return check;
    return {
      ...pending(check.name, now),
      retryCount: check.state === 'Retry' ? (check.retryCount ?? 0) + 1 : check.retryCount,
      // Empty the list instead of leaving it out, as an apply cannot remove what another manager
      // wrote.
      podSetUpdates: check.podSetUpdates && [],
    };
  });
}

/** The latest time until which a check in Retry asks the Workload to stay out of the queue. */
export function retryTimeOf(workload: Workload): number {
  const times = checksIn(workload, 'Retry').map(({ lastTransitionTime, requeueAfterSeconds }) =>
    requeueAfterSeconds ? Date.parse(lastTransitionTime) + requeueAfterSeconds * 1000 : 0,
  );
  return Math.max(0, ...times);
}

/** A sentence for each check, such as "AdmissionCheck budget answered Retry: no funds." */
export function describeAnswers(checks: readonly CheckState[]): string {
  return checks
    .map(({ name, state, message }) => {
      const why = message && `: ${message.replace(/\.$/, '')}`;
      return `AdmissionCheck ${name} answered ${state}${why}.`;
    })
    .join(' ');
}
