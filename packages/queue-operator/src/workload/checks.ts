import type { Workload } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import type { CheckState } from './state.js';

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
