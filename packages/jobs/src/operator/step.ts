import type { Outcome, Write } from '@headway-k8s/core';

/** What one part of a decision adds to it, such as the part that keeps a job's Service. */
export interface Step {
  readonly writes?: readonly Write[];
  /** Set while no Pod may be created. */
  readonly held?: Outcome;
  /** A wait to report, which blocks no Pod. */
  readonly notice?: Outcome;
  /** Why a child can never be created, which fails the job. */
  readonly fatal?: { readonly reason: string; readonly message: string };
}

/**
 * Merges steps: all their writes, and the first of each other field. A `held` that has a reason
 * comes before one that has none.
 */
export function combineSteps(steps: readonly Step[]): Step & { readonly writes: readonly Write[] } {
  const holds = steps.flatMap(({ held }) => held ?? []);
  return {
    writes: steps.flatMap(({ writes = [] }) => writes),
    held: holds.find(({ state }) => state === 'waiting') ?? holds[0],
    notice: steps.find(({ notice }) => notice)?.notice,
    fatal: steps.find(({ fatal }) => fatal)?.fatal,
  };
}
