import { Cohort } from '@headway-k8s/api';
import { describeFieldErrors, type View, type Wait } from '@headway-k8s/core';
import { cohortErrors } from './validation.js';

/** A cohort and those above it, to the root or, in a cycle, to the first name that repeats. */
function climb(name: string, view: View): { names: string[]; repeated?: string } {
  const names: string[] = [];
  for (let at: string | undefined = name; at; at = view.spec(Cohort, { name: at })?.parentName) {
    if (names.includes(at)) return { names, repeated: at };
    names.push(at);
  }
  return { names };
}

/** Undefined if its parents go round in a cycle. */
export function rootOf(cohort: string, view: View): string | undefined {
  const { names, repeated } = climb(cohort, view);
  return repeated ? undefined : names.at(-1);
}

/** Why nothing can be admitted under a cohort. The message is a clause. */
export function whyUnusable(cohort: string, view: View): Wait | undefined {
  const { names, repeated } = climb(cohort, view);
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
