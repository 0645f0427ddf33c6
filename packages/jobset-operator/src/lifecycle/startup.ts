import { blocker, waiting, type Outcome, type WaitReason } from '@headway-k8s/core';
import type { Spec } from '../spec/spec.js';
import type { Crew } from '../state/replicated-jobs.js';

export interface Startup {
  /** The crews whose Jobs may be created and resumed now. */
  readonly cleared: readonly Crew[];
  /** Why the first of the others may not. */
  readonly wait?: Outcome | undefined;
}

type Milestone = 'Ready' | 'Complete';

function reaching({ counts }: Crew, milestone: Milestone): number {
  return counts.succeeded + (milestone === 'Ready' ? counts.ready + counts.failed : 0);
}

export const hasStarted = (crew: Crew) => reaching(crew, 'Ready') >= crew.replicated.replicas;

function waitFor(reason: WaitReason, waiter: Crew, awaited: Crew, milestone: Milestone): Outcome {
  const { name, replicas } = awaited.replicated;
  const progress = `${reaching(awaited, milestone)} of its ${replicas} Jobs are`;
  const message = `Replicated job ${waiter.replicated.name} starts once ${name} is ${milestone}; ${progress}.`;
  const blockers = awaited.current
    .filter(({ state }) => state === 'unfinished')
    .slice(0, 5)
    .map(({ job }) => blocker(job));
  return waiting(reason, message, { blockers });
}

function unmetDependency(crew: Crew, roster: readonly Crew[]): Outcome | undefined {
  for (const { name, status } of crew.replicated.dependsOn ?? []) {
    const awaited = roster.find(({ replicated }) => replicated.name === name);
    if (!awaited) {
      const message = `Replicated job ${crew.replicated.name} depends on ${name}, which does not exist.`;
      return waiting('DependencyNotMet', message);
    }
    if (reaching(awaited, status) < awaited.replicated.replicas) {
      return waitFor('DependencyNotMet', crew, awaited, status);
    }
  }
  return undefined;
}

/** Judged afresh in each pass. It holds Jobs back, and never stops one. */
export function startupOf({ startupPolicy, suspend }: Spec, roster: readonly Crew[]): Startup {
  if (startupPolicy.startupPolicyOrder === 'InOrder' && !suspend) {
    const position = roster.findIndex((crew) => !hasStarted(crew));
    const starting = roster[position];
    const next = roster[position + 1];
    if (!starting || !next) return { cleared: roster };
    const cleared = roster.slice(0, position + 1);
    const held = roster.slice(position + 1).find(hasJobsToStart);
    return { cleared, wait: held && waitFor('StartupOrder', held, starting, 'Ready') };
  }
  const judged = roster.map((crew) => ({ crew, wait: unmetDependency(crew, roster) }));
  return {
    cleared: judged.filter(({ wait }) => !wait).map(({ crew }) => crew),
    wait: judged.find(({ crew, wait }) => wait && hasJobsToStart(crew))?.wait,
  };
}

function hasJobsToStart({ replicated, taken, counts }: Crew): boolean {
  return taken.size < replicated.replicas || counts.suspended > 0;
}
