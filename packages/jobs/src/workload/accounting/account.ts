// One Workload's running totals, which are brought up to date with each snapshot of it.
import { sameJson } from '@headway-k8s/core';
import { addTo, combine, tallyKey, type Tally } from './tally.js';
import type { PodState, Snapshot } from './timeline.js';

export interface Totals {
  /** GPU-seconds, by state. */
  readonly seconds: Tally;
  /** The part of the running seconds that was lost, by cause. */
  readonly lost: Tally;
}

/** The GPU-seconds that a Pod has run since it last started. */
export interface Run extends Pick<PodState, 'quota' | 'running' | 'restarts'> {
  readonly seconds: number;
}

export interface Account extends Totals {
  /** The time up to which it is counted. */
  readonly at: number;
  /** What its GPUs were doing then, by state. */
  readonly gpus: Tally;
  /** When `gpus` or `lost` last changed. */
  readonly changedAt: number;
  readonly runs: ReadonlyMap<string, Run>;
  /** The runs of deleted Pods, by quota. What happens next shows whether they were lost. */
  readonly interrupted: Tally;
}

export const runKeyOf = ({ uid, quota }: PodState): string => tallyKey(uid, quota);

export function emptyAccount(at: number): Account {
  return { at, changedAt: 0, gpus: {}, seconds: {}, lost: {}, runs: new Map(), interrupted: {} };
}

/** The account at a later time, if nothing has changed meanwhile. */
export function accrue(account: Account, time: number): Account {
  const elapsed = Math.max(0, time - account.at) / 1000;
  const runs = [...account.runs].map(
    ([key, run]) => [key, { ...run, seconds: run.seconds + run.running * elapsed }] as const,
  );
  const seconds = combine(account.seconds, account.gpus, elapsed);
  return { ...account, at: Math.max(time, account.at), seconds, runs: new Map(runs) };
}

/** Counts the time up to a snapshot, and settles the runs that the snapshot shows to be over. */
export function advance(before: Account, snapshot: Snapshot, time: number): Account {
  const account = accrue(before, time);
  const { gpus, ending, isElastic } = snapshot;
  const pods = new Map(snapshot.pods.map((pod) => [runKeyOf(pod), pod]));
  const lost = { ...account.lost };
  let interrupted = { ...account.interrupted };
  const carried = new Map<string, number>();
  for (const [key, { quota, seconds, restarts }] of account.runs) {
    const pod = pods.get(key);
    if (pod?.phase === 'succeeded' && !ending) continue;
    if (ending || !pod || pod.phase === 'deleted') addTo(interrupted, quota, seconds);
    else if (pod.phase === 'live' && pod.restarts <= restarts) carried.set(key, seconds);
    else addTo(lost, tallyKey(quota, 'failure'), seconds);
  }

  const live = ending ? [] : [...pods].filter(([, { phase }]) => phase === 'live');
  // A new Pod after a deleted one is a restart, unless the job grows and shrinks by design.
  const hasNewPod = live.some(([key]) => !account.runs.has(key));
  const verdict = ending ?? (hasNewPod && (isElastic ? 'kept' : 'failure'));
  if (verdict) {
    for (const [quota, seconds] of verdict === 'kept' ? [] : Object.entries(interrupted))
      addTo(lost, tallyKey(quota, verdict), seconds);
    interrupted = {};
  }

  const runs = new Map(
    live.map(([key, { quota, running, restarts }]) => [
      key,
      { quota, running, restarts, seconds: carried.get(key) ?? 0 },
    ]),
  );
  const isSame = sameJson(gpus, account.gpus) && sameJson(lost, account.lost);
  const changedAt = isSame ? account.changedAt : account.at;
  return { ...account, gpus, lost, runs, interrupted, changedAt };
}
