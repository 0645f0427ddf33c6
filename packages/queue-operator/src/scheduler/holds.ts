// The two cases in which a Workload may not preempt although its queue's policies allow it: it
// would take a cycle of preemptions round again, or its Pods could not start.
import type { Workload } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import { referencesOf } from '../model/requests/references.js';
import { pausedUntil } from '../model/workload/preemption-history.js';
import { nameOf, verdictThat, type SchedulerVerdict } from '../model/workload/verdict.js';
import type { FlavorAssignment } from './flavors/flavor-search.js';
import type { QueueEntry } from './pending/cursor.js';
import { UNANSWERED, type ReferenceChecks } from './preemption/references.js';
import type { CycleSnapshot } from './snapshot.js';

export interface HoldsInput {
  readonly references: ReferenceChecks;
  /** Whether a time has come. Asking sets the timer that ends a hold. */
  readonly reached: (time: number) => boolean;
}

export interface Attempt {
  readonly assignment?: FlavorAssignment;
  /** Set if the Workload would have an assignment but for this. */
  readonly hold?: SchedulerVerdict;
}

export function checkReferences(workload: Workload, { references }: HoldsInput) {
  return references.check(workload.metadata.namespace ?? '', referencesOf(workload));
}

function assignOutsideCycles(
  entry: QueueEntry,
  snapshot: CycleSnapshot,
  { reached }: HoldsInput,
): Attempt {
  const paused = new Map<Workload, number>();
  const assignment = snapshot.assign(entry, (victim) => {
    const until = pausedUntil(entry.workload, victim, reached);
    if (until !== undefined) paused.set(victim, until);
    return until !== undefined;
  });
  if (assignment || paused.size === 0) return { assignment };

  const wanted = snapshot.assign(entry, () => false)?.victims ?? [];
  const [last] = [...paused]
    .filter(([workload]) => wanted.some((victim) => victim.workload === workload))
    .sort(([, a], [, b]) => b - a);
  if (!last) return {};
  const [victim, until] = last;
  const why = `${nameOf(victim)} is left to run until ${timestamp(until)}`;
  return { hold: verdictThat('PreemptionCycle', why) };
}

/** Assigns flavors with as much preemption as the Workload may have. */
export function assignOrHold(
  entry: QueueEntry,
  snapshot: CycleSnapshot,
  input: HoldsInput,
): Attempt {
  if (entry.group.cannotStart) return { assignment: snapshot.assign(entry) };
  const attempt = assignOutsideCycles(entry, snapshot, input);
  const hold = attempt.assignment?.victims.length && checkReferences(entry.workload, input);
  // A Workload keeps its place while its lookups are under way, and evicts nobody until they end.
  if (!hold || hold === UNANSWERED) return attempt;
  return { assignment: snapshot.assign(entry), hold };
}
