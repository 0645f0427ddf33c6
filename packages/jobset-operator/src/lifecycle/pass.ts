import type { JobSet } from '@headway-k8s/api';
import type { Outcome, View, Write } from '@headway-k8s/core';
import type { Gates } from '../settings.js';
import type { Spec } from '../spec/spec.js';

/** What every step of one decision works from. */
export interface Pass {
  readonly jobSet: JobSet;
  readonly spec: Spec;
  readonly gates: Gates;
  readonly view: View;
}

/** What one step adds to the decision. */
export interface Step {
  readonly writes?: readonly Write[];
  readonly wait?: Outcome | undefined;
  /** Why a child can never be created, which fails the JobSet. */
  readonly hopeless?: { readonly reason: string; readonly message: string } | undefined;
}

export function combine(steps: readonly Step[]): Step & { readonly writes: readonly Write[] } {
  return {
    writes: steps.flatMap(({ writes = [] }) => writes),
    wait: steps.find(({ wait }) => wait)?.wait,
    hopeless: steps.find(({ hopeless }) => hopeless)?.hopeless,
  };
}
