// Totals as people read them, without their quotas.
import type { Totals } from './account.js';
import { GPU_STATES, tallyParts, type GpuState, type LossCause } from './tally.js';

/** The five states add up to `reserved`. The two losses are parts of `running`. */
export type GpuTime = Readonly<
  Record<'reserved' | GpuState | 'lostToFailure' | 'lostToPreemption', number>
>;

const LOSS_FIELDS: Readonly<Record<LossCause, keyof GpuTime>> = {
  failure: 'lostToFailure',
  preemption: 'lostToPreemption',
};

/** `unit` is the length in seconds of the unit to give it in. */
export function gpuTimeOf({ seconds, lost }: Totals, unit = 1): GpuTime {
  const fields = ['reserved', ...GPU_STATES, ...Object.values(LOSS_FIELDS)];
  const amounts = [
    ...Object.entries(seconds).flatMap(([key, amount]) =>
      ['reserved', tallyParts(key).what].map((field) => ({ field, amount })),
    ),
    ...Object.entries(lost).map(([key, amount]) => ({
      field: LOSS_FIELDS[tallyParts(key).what as LossCause],
      amount,
    })),
  ];
  const totalOf = (field: string) =>
    amounts.reduce((sum, one) => (one.field === field ? sum + one.amount : sum), 0);
  return Object.fromEntries(
    fields.map((field) => [field, Number((totalOf(field) / unit).toFixed(4))]),
  ) as GpuTime;
}
