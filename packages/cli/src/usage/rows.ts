import { wastedHours, type GpuHours, type UsageReport } from '@headway-k8s/inspect';
import type { Cell } from '../terminal/table.js';
import { printable } from '../terminal/text.js';

const COLUMNS: readonly (readonly [title: string, field: keyof GpuHours])[] = [
  ['RESERVED', 'reserved'],
  ['RUNNING', 'running'],
  ['STARTING', 'starting'],
  ['STALLED', 'stalled'],
  ['STOPPING', 'stopping'],
  ['NO-POD', 'noPod'],
  ['FAILED', 'lostToFailure'],
  ['PREEMPTED', 'lostToPreemption'],
];

const hours = (amount: number) => amount.toFixed(amount < 100 ? 2 : 0);

/** A lost run counts whole in the period in which it ended, so it can exceed what was reserved. */
const shareOf = (part: number, whole: number) =>
  whole > 0 ? `${(100 * Math.min(1, part / whole)).toFixed(1)}%` : '-';

export function tableOf({ by, rows, total }: UsageReport): Cell[][] {
  const all = [...rows, { ...total, name: 'TOTAL' }];
  if (by === 'reason') {
    return [
      ['REASON', 'GPU-HOURS', 'OF-RESERVED'],
      ...all.map((row) => [
        row.name,
        hours(wastedHours(row)),
        shareOf(wastedHours(row), total.reserved),
      ]),
    ];
  }
  return [
    [by.toUpperCase(), ...COLUMNS.map(([title]) => title), 'WASTED'],
    ...all.map((row) => [
      row.name,
      ...COLUMNS.map(([, field]) => hours(row[field])),
      shareOf(wastedHours(row), row.reserved),
    ]),
  ];
}

/** A spreadsheet runs a cell that starts like a formula, and any series in Prometheus can name a row. */
function csvText(text: string): string {
  const safe = printable(text).replace(/^[\s=+\-@]/, "'$&");
  return /[",]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export function csvOf({ by, rows }: UsageReport): string {
  const fields = COLUMNS.map(([, field]) => field);
  const lines = rows.map((row) => [csvText(row.name), ...fields.map((field) => row[field])]);
  return [[by, ...fields], ...lines].map((cells) => `${cells.join()}\n`).join('');
}
