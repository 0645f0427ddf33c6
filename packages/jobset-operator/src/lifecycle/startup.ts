import { blocker, waiting, type Outcome, type WaitReason } from '@headway-k8s/core';
import type { DefaultedSpec } from '../spec/spec.js';
import type { ReplicatedJobState } from '../state/replicated-jobs.js';

interface Startup {
  /** The replicated jobs whose Jobs may be created and resumed now. */
  readonly allowed: readonly ReplicatedJobState[];
  /** Why the first of the others may not. */
  readonly wait?: Outcome | undefined;
}

type DependencyStatus = 'Ready' | 'Complete';

function countInStatus({ counts }: ReplicatedJobState, status: DependencyStatus): number {
  return counts.succeeded + (status === 'Ready' ? counts.ready + counts.failed : 0);
}

export const hasStarted = (state: ReplicatedJobState) =>
  countInStatus(state, 'Ready') >= state.replicated.replicas;

function waitFor(
  reason: WaitReason,
  waiter: ReplicatedJobState,
  awaited: ReplicatedJobState,
  status: DependencyStatus,
): Outcome {
  const { name, replicas } = awaited.replicated;
  const progress = `${countInStatus(awaited, status)} of its ${replicas} Jobs are`;
  const message = `Replicated job ${waiter.replicated.name} starts once ${name} is ${status}; ${progress}.`;
  const blockers = awaited.current
    .filter(({ phase }) => phase === 'unfinished')
    .slice(0, 5)
    .map(({ job }) => blocker(job));
  return waiting(reason, message, { blockers });
}

function unmetDependency(
  state: ReplicatedJobState,
  states: readonly ReplicatedJobState[],
): Outcome | undefined {
  for (const { name, status } of state.replicated.dependsOn ?? []) {
    const awaited = states.find(({ replicated }) => replicated.name === name);
    if (!awaited) {
      const message = `Replicated job ${state.replicated.name} depends on ${name}, which does not exist.`;
      return waiting('DependencyNotMet', message);
    }
    if (countInStatus(awaited, status) < awaited.replicated.replicas) {
      return waitFor('DependencyNotMet', state, awaited, status);
    }
  }
  return undefined;
}

/**
 * Applies the startup policy and `dependsOn`, anew in each pass. They hold Jobs back, and never
 * stop one.
 */
export function startupOf(
  { startupPolicy, suspend }: DefaultedSpec,
  states: readonly ReplicatedJobState[],
): Startup {
  if (startupPolicy.startupPolicyOrder === 'InOrder' && !suspend) {
    const position = states.findIndex((state) => !hasStarted(state));
    const starting = states[position];
    const next = states[position + 1];
    if (!starting || !next) return { allowed: states };
    const allowed = states.slice(0, position + 1);
    const held = states.slice(position + 1).find(hasJobsToStart);
    return { allowed, wait: held && waitFor('StartupOrder', held, starting, 'Ready') };
  }
  const checked = states.map((state) => ({ state, wait: unmetDependency(state, states) }));
  return {
    allowed: checked.filter(({ wait }) => !wait).map(({ state }) => state),
    wait: checked.find(({ state, wait }) => wait && hasJobsToStart(state))?.wait,
  };
}

function hasJobsToStart({ replicated, taken, counts }: ReplicatedJobState): boolean {
  return taken.size < replicated.replicas || counts.suspended > 0;
}
