import { parseQuantity } from '@headway-k8s/core';
import type { Difference } from './differences.js';

/** A deliberate difference. A value is matched as its text, its JSON, or `absent`. */
export interface Allowance {
  /** The first cell of the row in docs/compatibility.md that gives the reason. */
  readonly row: string;
  /** `Kind path`. A `*` stands for any text, and `{a,b}` for either. */
  readonly at: string;
  readonly theirs: RegExp;
  readonly ours: RegExp;
  /** The two must be spellings of one quantity. */
  readonly isSameAmount?: boolean;
}

export const ABSENT = /^absent$/;
export const PRESENT = /^(?!absent$)/;

export const textOf = (value: unknown) =>
  typeof value === 'string' ? value : (JSON.stringify(value) ?? 'absent');

function patternOf(at: string) {
  const source = at
    .replace(/[.[\]()]/g, '\\$&')
    .replaceAll('*', '.*')
    .replace(/\{(.*?)\}/g, (_, choices) => `(${choices.replaceAll(',', '|')})`);
  return new RegExp(`^${source}$`);
}

export const allows = ({ at, theirs, ours, isSameAmount }: Allowance, found: Difference) =>
  patternOf(at).test(`${found.object.split(' ')[0]} ${found.path}`) &&
  theirs.test(textOf(found.theirs)) &&
  ours.test(textOf(found.ours)) &&
  (!isSameAmount || parseQuantity(found.theirs) === parseQuantity(found.ours));
