import { Cohort } from '@headway-k8s/api';
import { describeFieldErrors, type View, type Wait } from '@headway-k8s/core';
import { cohortErrors } from './validation.js';

/** A cohort and its ancestors, up to the root or, in a cycle, to the first name that repeats. */
function ancestryOf(name: string, view: View): { names: string[]; repeated?: string } {
  const names: string[] = [];
  for (let at: string | undefined = name; at; at = view.spec(Cohort, { name: at })?.parentName) {
    if (names.includes(at)) return { names, repeated: at };
    names.push(at);
  }
  return { names };
}

/** The root of a cohort's tree. Undefined if its parents form a cycle. */
export function rootOf(cohort: string, view: View): string | undefined {
  const { names, repeated } = ancestryOf(cohort, view);
  return repeated ? undefined : names.at(-1);
}

/**
 * Why nothing can be admitted under a cohort. The message is a clause, for the caller's sentence.
 */
export function whyCohortUnusable(cohort: string, view: View): Wait | undefined {
  const { names, repeated } = ancestryOf(cohort, view);
  if (repeated) {
    const cycle = names.slice(names.indexOf(repeated));
    return {
      reason: 'CohortCycle',
      message: `the parents of Cohort ${cohort} form a cycle: ${[...cycle, repeated].join(' -> ')}`,
      blockers: cycle.map((name) => ({ kind: 'Cohort', name })),
    };
  }
  for (const name of names) {
    const faults = describeFieldErrors(cohortErrors(view.spec(Cohort, { name })));
    if (!faults) continue;
    const message = `Cohort ${name} is invalid: ${faults}`;
    return { reason: 'InvalidCohort', message, blockers: [{ kind: 'Cohort', name }] };
  }
  return undefined;
}
