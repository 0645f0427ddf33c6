// Rebuilds an account for a time when nobody watched, from the stored record and the timestamps.
import { accrue, advance, emptyAccount } from './account.js';
import type { Account, Run, Totals } from './account.js';
import type { UsageRecord } from './record.js';
import { addTo, combine, tallyKey, tallyParts } from './tally.js';
import { TIMESTAMP_ERROR_MS, type Timeline } from './timeline.js';

/** Each step looks at every Pod, so a large job's changes are taken at this many times at most. */
const MAX_STEPS = 64;

/** Shares the record's unsettled seconds among the Pods that were running when it was written. */
function resume({ at, gpus, seconds, lost, unsettled }: UsageRecord, timeline: Timeline): Account {
  const left = { ...unsettled };
  const runs = new Map<string, Run>();
  const seen: Record<string, number> = {};
  for (const pod of timeline.at(at + TIMESTAMP_ERROR_MS).pods) {
    if (pod.phase !== 'live') continue;
    const { quota, running, restarts, readyAt } = pod;
    const atMost = running && (running * Math.max(0, at - readyAt)) / 1000;
    const share = Math.min(left[quota] ?? 0, atMost);
    left[quota] = (left[quota] ?? 0) - share;
    runs.set(pod.key, { quota, running, restarts, seconds: share });
    addTo(seen, tallyKey(quota, 'running'), running);
  }
  // Pods that are gone are taken to have run until the first change that is still on record.
  for (const [key, running] of Object.entries(combine(gpus, seen, -1))) {
    const { clusterQueue, flavor, what } = tallyParts(key);
    const quota = tallyKey(clusterQueue, flavor);
    if (what === 'running') runs.set(key, { quota, running, restarts: 0, seconds: 0 });
  }
  // Up to a second of each running GPU is only the error of the timestamps.
  const interrupted = Object.fromEntries(
    Object.entries(left).filter(([quota, rest]) => rest > (seen[tallyKey(quota, 'running')] ?? 0)),
  );
  return { at, changedAt: at, gpus, seconds, lost, runs, interrupted };
}

/** The account at `time`. Without a record, it starts with the present reservation. */
export function replay(timeline: Timeline, record: UsageRecord | undefined, time: number): Account {
  const start = record
    ? resume(record, timeline)
    : emptyAccount(Math.min(timeline.reservedAt, time));
  // The record already has the changes of its own second.
  const first = record ? start.at + TIMESTAMP_ERROR_MS + 1 : start.at;
  const times = [...new Set(timeline.changes())]
    .filter((one) => first <= one && one <= time)
    .sort((a, b) => b - a);
  const stride = Math.ceil(times.length / MAX_STEPS);
  const stepped = times
    .filter((_, index) => index % stride === 0 || index === times.length - 1)
    .reduceRight((account, one) => advance(account, timeline.at(one), one), start);
  return accrue(stepped, time);
}

export function currentAccount(
  timeline: Timeline,
  record: UsageRecord | undefined,
  now: number,
): Account {
  return advance(replay(timeline, record, now), timeline.at(), now);
}

/** The part of a Workload's totals that came after `from`. */
export function totalsSince(
  from: number,
  timeline: Timeline,
  record: UsageRecord | undefined,
  now: number,
): Totals {
  const between = (start: UsageRecord | undefined, end: Totals): Totals => ({
    seconds: combine(end.seconds, replay(timeline, start, from).seconds, -1),
    // A loss in the very second of `from` may have been counted, and is better left out than doubled.
    lost: combine(end.lost, replay(timeline, start, from + TIMESTAMP_ERROR_MS).lost, -1),
  });
  const current = currentAccount(timeline, record, now);
  if (!record || record.at <= from) return between(record, current);
  // A later record cannot be split, so the time before it is told from the timestamps alone.
  const before = between(undefined, replay(timeline, undefined, record.at));
  return {
    seconds: combine(before.seconds, combine(current.seconds, record.seconds, -1)),
    lost: combine(before.lost, combine(current.lost, record.lost, -1)),
  };
}
