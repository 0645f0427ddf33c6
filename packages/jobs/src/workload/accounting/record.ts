// A Workload's account as its status stores it, where no tenant can write.
import type { Workload } from '@headway-k8s/api';
import { parseChecked, trueCondition } from '@headway-k8s/core';
import Type, { type Static } from 'typebox';
import type { Account } from './account.js';
import { addTo, type Tally } from './tally.js';

/** The condition whose message is the record. */
export const GPU_USAGE = 'headway.dev/GPUUsage';

const tally = Type.Record(Type.String(), Type.Number({ minimum: 0 }));

/** A stored format. The fields are those of `Account`. */
const UsageRecord = Type.Object({
  version: Type.Literal(1),
  at: Type.Number(),
  gpus: tally,
  seconds: tally,
  lost: tally,
  /** The running seconds that a failure or a preemption could still lose, by quota. */
  unsettled: tally,
});
export type UsageRecord = Static<typeof UsageRecord>;

export function usageRecordOf({ status }: Workload): UsageRecord | undefined {
  return parseChecked(UsageRecord, trueCondition(status?.conditions, GPU_USAGE)?.message);
}

const rounded = (exact: Tally): Tally =>
  Object.fromEntries(Object.entries(exact).map(([key, one]) => [key, Number(one.toFixed(3))]));

export function recordOf({ at, gpus, seconds, lost, runs, interrupted }: Account): UsageRecord {
  const unsettled = { ...interrupted };
  for (const run of runs.values()) addTo(unsettled, run.quota, run.seconds);
  return {
    version: 1,
    at,
    gpus,
    seconds: rounded(seconds),
    lost: rounded(lost),
    unsettled: rounded(unsettled),
  };
}
