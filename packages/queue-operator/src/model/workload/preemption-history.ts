// Whose preemptions led to a Workload's own. Fair sharing and borrowing can let Workloads preempt
// each other in a cycle, and this record, in a condition of each victim, is how one is seen.
import type { Workload } from '@headway-k8s/api';
import { parseChecked, trueCondition } from '@headway-k8s/core';
import { reservationTimeOf } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';
import { conditionChange, PREEMPTION_HISTORY, type ConditionChange } from './status-writes.js';

/** A stored format, latest first. Its JSON is the message of the condition. */
const History = Type.Array(
  Type.Object({
    /** A Workload that preempted this one, or that led to the preemption of one that did. */
    uid: Type.String(),
    /** In milliseconds. */
    at: Type.Integer(),
    /** How many preemptions had closed a cycle by then. Absent if this one closed none. */
    closed: Type.Optional(Type.Integer()),
  }),
);
type History = Static<typeof History>;
type HasCome = (time: number) => boolean;

/** One closing can be chance: two Workloads may take turns because others came and went. */
const CLOSINGS_ALLOWED = 2;
const FIRST_PAUSE_MS = 600_000;
const MIN_MEMORY_MS = 86_400_000;
const MAX_ENTRIES = 32;

const closingsIn = (history: History) => Math.max(0, ...history.map(({ closed = 0 }) => closed));

/** Each pause is twice the last, so that any job in a cycle comes to run to its end. */
const pauseAfter = (closings: number) =>
  FIRST_PAUSE_MS * 2 ** Math.min(closings - CLOSINGS_ALLOWED, 20);

function historyOf({ status }: Workload, hasCome: HasCome): History {
  const stored = trueCondition(status?.conditions, PREEMPTION_HISTORY)?.message;
  const history = parseChecked(History, stored) ?? [];
  const memory = Math.max(MIN_MEMORY_MS, 4 * pauseAfter(closingsIn(history)));
  return history.filter(({ at }) => !hasCome(at + memory));
}

/** How often their cycle was closed before. Undefined if this preemption would close none. */
function closingsBefore(preemptor: Workload, victim: Workload, hasCome: HasCome) {
  const ofPreemptor = historyOf(preemptor, hasCome);
  if (!ofPreemptor.some(({ uid }) => uid === victim.metadata.uid)) return undefined;
  return closingsIn([...ofPreemptor, ...historyOf(victim, hasCome)]);
}

/** The victim's history once it has been preempted. */
export function recordPreemption(
  preemptor: Workload,
  victim: Workload,
  now: number,
): ConditionChange {
  const hasCome = (time: number) => time <= now;
  const before = closingsBefore(preemptor, victim, hasCome);
  const closed = before === undefined ? undefined : before + 1;
  const earlier = [
    ...historyOf(victim, hasCome),
    ...historyOf(preemptor, hasCome).map(({ uid, at }) => ({ uid, at })),
  ].sort((a, b) => b.at - a.at);
  const history = [{ uid: preemptor.metadata.uid, at: Math.floor(now), closed }, ...earlier]
    .filter(({ uid }, index, all) => all.findIndex((other) => other.uid === uid) === index)
    .filter(({ uid }) => uid !== victim.metadata.uid);
  const message = JSON.stringify(history.slice(0, MAX_ENTRIES));
  return conditionChange(PREEMPTION_HISTORY, true, { reason: 'Preempted', message });
}

/** Until when a victim is left to run, if preempting it would take a cycle round once more. */
export function pausedUntil(
  preemptor: Workload,
  victim: Workload,
  hasCome: HasCome,
): number | undefined {
  const closings = closingsBefore(preemptor, victim, hasCome) ?? 0;
  if (closings < CLOSINGS_ALLOWED) return undefined;
  const until = Date.parse(reservationTimeOf(victim)) + pauseAfter(closings);
  return Number.isNaN(until) || hasCome(until) ? undefined : until;
}
