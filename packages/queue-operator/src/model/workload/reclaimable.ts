// The share of its quota that a Workload has freed, and what happens when it needs that back.
import { Workload } from '@headway-k8s/api';
import { applyStatus, trueCondition, type Write } from '@headway-k8s/core';
import { mayRun } from '@headway-k8s/jobs';
import { conditionChange, overwrite } from './status-writes.js';

/**
 * Marks a running Workload that has taken back quota which it had freed. The scheduler may have
 * given that to others, even at this very moment, so the Workload is checked while it has the mark.
 */
const RETAKEN = 'headway.dev/QuotaRetaken';

export const retakeOf = ({ status }: Workload) => trueCondition(status?.conditions, RETAKEN);

const withoutRetake = ({ status }: Workload) =>
  status?.conditions?.filter(({ type }) => type !== RETAKEN);

export function forgetRetake(workload: Workload, now: number): Write[] {
  return overwrite(workload, now, [], { conditions: withoutRetake(workload) });
}

/**
 * Writes `reclaimablePods` apart from the rest of the status, so that nothing else depends on its
 * being accepted. `counts` has every pod set.
 */
export function reportReclaimable(
  workload: Workload,
  counts: readonly { readonly name: string; readonly count: number }[],
  now: number,
): Write[] {
  const stored = (name: string) =>
    workload.status?.reclaimablePods?.find((entry) => entry.name === name)?.count;
  if (counts.every(({ name, count }) => count === (stored(name) ?? 0))) return [];
  const reclaimablePods = counts.filter(
    ({ name, count }) => count > 0 || stored(name) !== undefined,
  );
  if (!mayRun(workload) || counts.every(({ name, count }) => count >= (stored(name) ?? 0))) {
    return [applyStatus(Workload, workload, 'kueue-reclaimable-pods', { reclaimablePods })];
  }
  const cause = { reason: 'Restarted', message: 'It needs quota again that it had freed.' };
  return overwrite(workload, now, [conditionChange(RETAKEN, true, cause)], {
    reclaimablePods,
    conditions: withoutRetake(workload),
  });
}
