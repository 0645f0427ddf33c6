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

export function emptyAccount(at: number): Account {
  return { at, changedAt: 0, gpus: {}, seconds: {}, lost: {}, runs: new Map(), interrupted: {} };
}

const secondsUntil = (time: number, { at }: Account) => Math.max(0, time - at) / 1000;

/** Counts the time up to `time`, but for that of its runs. */
function totalsAt(account: Account, time: number): Account {
  const seconds = combine(account.seconds, account.gpus, secondsUntil(time, account));
  return { ...account, at: Math.max(time, account.at), seconds };
}

/** The account at a later time, if nothing has changed meanwhile. */
export function accrue(account: Account, time: number): Account {
  const elapsed = secondsUntil(time, account);
  const runs = [...account.runs].map(
    ([key, run]) => [key, { ...run, seconds: run.seconds + run.running * elapsed }] as const,
  );
  return { ...totalsAt(account, time), runs: new Map(runs) };
}

/** Counts the time up to a snapshot, and settles the runs that the snapshot shows to be over. */
export function advance(before: Account, snapshot: Snapshot, time: number): Account {
  const { gpus, ending, isElastic } = snapshot;
  const elapsed = secondsUntil(time, before);
  const secondsOf = (run: Run) => run.seconds + run.running * elapsed;
  const lost = { ...before.lost };
  let interrupted = { ...before.interrupted };
  const runs = new Map<string, Run>();
  /** The keys of the runs that have succeeded or failed. */
  const ended = new Set<string>();
  let hasNewPod = false;
  for (const { key, quota, phase, running, restarts } of ending ? [] : snapshot.pods) {
    const run = before.runs.get(key);
    const hasFailed = phase === 'failed' || (phase === 'live' && restarts > (run?.restarts ?? 0));
    if (run && hasFailed) addTo(lost, tallyKey(run.quota, 'failure'), secondsOf(run));
    if (phase === 'live') {
      hasNewPod ||= !run;
      runs.set(key, { quota, running, restarts, seconds: run && !hasFailed ? secondsOf(run) : 0 });
    } else if (phase !== 'deleted') ended.add(key);
  }
  for (const [key, run] of before.runs)
    if (!runs.has(key) && !ended.has(key)) addTo(interrupted, run.quota, secondsOf(run));

  // A new Pod after a deleted one is a restart, unless the job grows and shrinks by design.
  const verdict = ending ?? (hasNewPod && (isElastic ? 'kept' : 'failure'));
  if (verdict) {
    for (const [quota, seconds] of verdict === 'kept' ? [] : Object.entries(interrupted))
      addTo(lost, tallyKey(quota, verdict), seconds);
    interrupted = {};
  }

  const account = totalsAt(before, time);
  const isSame = sameJson(gpus, before.gpus) && sameJson(lost, before.lost);
  const changedAt = isSame ? before.changedAt : account.at;
  return { ...account, gpus, lost, runs, interrupted, changedAt };
}
