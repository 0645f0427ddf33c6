// What `doctor` finds. `Report` is the shape of `-o json`, which docs/doctor.md promises.
import type { OperatorName } from '@headway-k8s/api';
import type { Ref } from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';

export interface Finding {
  /** A `note` is to be expected while upstream runs. A `problem` needs fixing before a switch. */
  readonly level: 'note' | 'problem';
  readonly about: 'upstream' | 'webhook' | 'support' | 'network' | 'permission';
  readonly object?: Ref;
  readonly field?: string;
  readonly message: string;
}

export interface OperatorReport {
  readonly name: OperatorName;
  /** How many stored objects were examined. */
  readonly checked: number;
  readonly findings: readonly Finding[];
}

export interface Report {
  readonly format: 1;
  readonly time: string;
  readonly operators: readonly OperatorReport[];
  readonly unseen: readonly string[];
}

export const problemsIn = ({ operators }: Report): number =>
  operators.flatMap(({ findings }) => findings).filter(({ level }) => level === 'problem').length;

export function exitCodeOf(report: Report): number {
  if (problemsIn(report) > 0) return ExitCode.waiting;
  return report.unseen.length > 0 ? ExitCode.unknown : ExitCode.ok;
}
