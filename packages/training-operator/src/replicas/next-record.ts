import type { Announcement } from '@headway-k8s/core';
import { isPodActive } from '@headway-k8s/jobs';
import type { ReplicaContext } from './context.js';
import { counter } from './metrics.js';
import { restartsOf } from './pod-state.js';
import { toRanges, type JobRecord } from './record.js';
import { describeReplica, type ReplicaState } from './replica-state.js';

/** A job that has run this long since its last replacement is not in a failure loop. */
const BACKOFF_RESET_MS = 600_000;
const MAX_DELAY_MS = 60_000;
/** An object's annotations are limited to 256 KiB, so further failures wait their turn. */
const MAX_REPLACING = 500;

const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);
const restartsIn = (replicas: readonly ReplicaState[]) =>
  sum(replicas.map(({ pod }) => (pod ? restartsOf(pod) : 0)));

function replacements(replicas: readonly ReplicaState[]): {
  counted: ReplicaState[];
  fresh: ReplicaState[];
} {
  const counted = replicas.filter(({ failure }) => failure === 'counted');
  const fresh = replicas.filter(({ failure }) => failure === 'new');
  return { counted, fresh: fresh.slice(0, Math.max(MAX_REPLACING - counted.length, 0)) };
}

/**
 * The container restarts of live Pods. Those of any other have moved to the record's `failures`.
 */
function presentRestarts(
  { replicas, children }: ReplicaContext,
  replacing: ReadonlySet<ReplicaState>,
): number {
  const isOver = (replica: ReplicaState) =>
    replacing.has(replica) ||
    (!replica.failure && ['succeeded', 'lost'].includes(replica.state.is));
  const names = new Set(replicas.map(({ name }) => name));
  const surplus = [...children.pods.values()].filter(
    (pod) => !names.has(pod.metadata.name) && isPodActive(pod),
  );
  return restartsIn(replicas.filter((replica) => !isOver(replica))) + sum(surplus.map(restartsOf));
}

/**
 * Whether a new round of replacements begins. Pods that fail together share one, and a
 * replacement's failure starts the next, even if one of them is stuck.
 */
function startsRound(
  fresh: readonly ReplicaState[],
  { replacing, lastRoundAt }: JobRecord,
): boolean {
  const isSuccessor = ({ pod }: ReplicaState) =>
    Date.parse(pod?.metadata.creationTimestamp ?? '') > lastRoundAt;
  return Object.keys(replacing).length === 0 ? fresh.length > 0 : fresh.some(isSuccessor);
}

/** The first replacement is immediate. Later ones wait 1, 2, 4... seconds. */
export function replacementTime({ rounds, lastRoundAt }: JobRecord): number {
  return rounds > 1 ? lastRoundAt + Math.min(1000 * 2 ** (rounds - 2), MAX_DELAY_MS) : 0;
}

/** The record as it should be, given the Pods now. Once it is stored, this gives it back unchanged. */
export function nextRecord(context: ReplicaContext): JobRecord {
  const { job, replicas, record, view } = context;
  const { counted, fresh } = replacements(replicas);
  const replacing = new Set([...counted, ...fresh]);
  const byType = <Value>(valueOf: (ofType: ReplicaState[], type: string) => Value | undefined) =>
    Object.fromEntries(
      job.groups.flatMap(({ type }) => {
        const value = valueOf(
          replicas.filter(({ group }) => group.type === type),
          type,
        );
        return value === undefined ? [] : [[type, value]];
      }),
    );

  // `launched` is raised only once every Pod exists, so that a job costs one write and not one for
  // each Pod.
  const hasAllPods = replicas.every(
    ({ state, failure }) => failure ?? !['absent', 'lost'].includes(state.is),
  );
  const restarts = presentRestarts(context, replacing);
  const resetsBackoff = view.now() - record.lastRoundAt > BACKOFF_RESET_MS;
  return {
    ...record,
    launched: byType(
      ({ length }, type) =>
        (hasAllPods ? length : Math.min(length, record.launched[type] ?? 0)) || undefined,
    ),
    succeeded: byType((ofType) => {
      const indexes = ofType
        .filter(({ state }) => state.is === 'succeeded')
        .map(({ index }) => index);
      return indexes.length > 0 ? toRanges(indexes) : undefined;
    }),
    replacing: Object.fromEntries(
      [...replacing].map(({ name, pod }) => [
        name,
        pod?.metadata.uid ?? record.replacing[name] ?? '',
      ]),
    ),
    // A vanished Pod's restarts are known only from the record.
    failures:
      record.failures + fresh.length + Math.max(restartsIn(fresh), record.restarts - restarts),
    restarts,
    ...(startsRound(fresh, record)
      ? { rounds: resetsBackoff ? 1 : record.rounds + 1, lastRoundAt: view.now() }
      : {}),
  };
}

/** The Events and counters to announce once the next record is stored. */
export function announcementsOf(
  { framework, object, replicas, record }: ReplicaContext,
  next: JobRecord,
): Announcement[] {
  const announcements: Announcement[] = [];
  const launched = sum(Object.values(next.launched)) - sum(Object.values(record.launched));
  if (launched > 0)
    announcements.push({
      type: 'Normal',
      reason: 'SuccessfulCreatePod',
      message: `Created ${launched} Pod(s).`,
    });

  for (const replica of replacements(replicas).fresh) {
    const reason =
      replica.state.is === 'failed' && replica.state.exitCode ? 'ExitedWithCode' : 'PodLost';
    announcements.push({
      type: 'Warning',
      reason,
      message: `${describeReplica(replica)}, and will be replaced.`,
    });
  }
  if (next.lastRoundAt !== record.lastRoundAt)
    announcements.push(counter('restarted', framework, object));

  if (next.restarts > record.restarts) {
    const names = replicas.filter(({ pod }) => pod && restartsOf(pod) > 0).map(({ name }) => name);
    const message = `A container restarted in place in ${names.slice(0, 3).join(', ')} (${next.restarts} so far). The other replicas were not restarted with it.`;
    announcements.push({ type: 'Warning', reason: 'ContainerRestarted', message });
  }
  return announcements;
}
