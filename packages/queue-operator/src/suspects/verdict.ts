// The rule that makes a Node suspect.
import { timeOf } from '@headway-k8s/core';
import type { Failure } from './failures.js';
import type { Problem } from './problems.js';

/**
 * How many of these failures, oldest first, one passing fault of the whole cluster could not explain.
 * Each needs a witness that ran on elsewhere, or a Pod made after the job before it had recovered.
 */
function countSeparate(failures: readonly Failure[], distrusted: string | undefined): number {
  let recoveredAt = -Infinity;
  return failures.filter((failure) => {
    if (failure.witnesses?.some((tenant) => tenant !== distrusted)) return true;
    if (timeOf(failure.startedAt) <= recoveredAt) return false;
    recoveredAt = timeOf(failure.retry?.startedAt);
    return true;
  }).length;
}

/** Whether enough failures are left, whichever tenant may be lying and whichever other Node may be at fault. */
function isBeyondDoubt(failures: readonly Failure[], needed: number): boolean {
  const tenants = new Set(failures.flatMap(({ tenant, witnesses = [] }) => [tenant, ...witnesses]));
  const otherNodes = new Set(failures.flatMap(({ alsoOn = [] }) => alsoOn));
  return [undefined, ...tenants].every((tenant) =>
    ['', ...otherNodes].every((node) => {
      const left = failures.filter((one) => one.tenant !== tenant && !one.alsoOn?.includes(node));
      return countSeparate(left, tenant) >= needed;
    }),
  );
}

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Why a Node is suspect, if it is. `open` has its failures that may count, oldest first. */
export function whySuspect(
  open: readonly Failure[],
  problems: readonly Problem[],
  needed: number,
): string | undefined {
  const proved = open.filter(({ retry }) => retry?.didWell);
  if (isBeyondDoubt(proved, needed)) {
    const tenants = counted(new Set(proved.map(({ tenant }) => tenant)).size, 'tenant');
    return `${proved.length} jobs of ${tenants} failed first on it, and did well elsewhere.`;
  }
  if (problems.length === 0 || open.length === 0) return undefined;
  const names = problems.map(({ name }) => name).join(', ');
  return `A monitor reports ${names}, and ${counted(open.length, 'job')} failed first on it.`;
}
