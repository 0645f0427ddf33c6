// This folder keeps each Workload's account of GPU-seconds while the operator leads.
import { QueueLabel, Workload } from '@headway-k8s/api';
import { controllerOf, isDeleting, patchStatus, sameJson, setCondition } from '@headway-k8s/core';
import { timeOf, type Meter, type MeterReading, type View, type Write } from '@headway-k8s/core';
import {
  accrue,
  advance,
  combine,
  currentAccount,
  emptyAccount,
  finishOf,
  GPU_USAGE,
  gpuGrantsOf,
  gpuTimeOf,
  recordOf,
  resultOf,
  sumOf,
  tallyParts,
  timelineOf,
  totalsSince,
  usageRecordOf,
  type Account,
} from '@headway-k8s/jobs';
import { jobOfWorkload } from '../integrations/gated/owner.js';
import { labelledPods } from '../integrations/job-pods.js';
import { groupOf } from '../integrations/pod-group.js';
import type { Scope } from '../integrations/scope.js';
import { amountsOf, GPU_COUNTERS } from './counters.js';

interface Memory {
  readonly account: Account;
  /** The time of the first change that its stored record lacks, if there has been one. */
  readonly unrecordedSince: number;
}

/** How long a change waits to be stored, so that a shorter job costs no write. */
const RECORD_DELAY_MS = 60_000;
/** A reservation that is seen this soon counts from then, which is more exact than its timestamp. */
const PROMPT_MS = 1000;

/** The Pods only say what state the GPUs are in, so a label that a tenant has forged hides nothing. */
function timelineFor(workload: Workload, scope: Scope, view: View) {
  if (gpuGrantsOf(workload).length === 0) return timelineOf({ workload, pods: [] });
  const { namespace, labels } = workload.metadata;
  const owner = jobOfWorkload(workload, scope, view);
  const uid = controllerOf(workload)?.uid ?? labels?.[QueueLabel.jobUid];
  const pods =
    (owner && groupOf(owner.job)?.members) ?? (uid ? labelledPods(namespace, uid, view) : []);
  const result = owner && resultOf(owner.jobKind, owner.job);
  return timelineOf({ workload, job: owner?.job, result, pods });
}

function isRecordDue(
  workload: Workload,
  { account, unrecordedSince }: Memory,
  view: View,
): boolean {
  const states = Object.keys(account.gpus).map((key) => tallyParts(key).what);
  // The record that follows its release or its finish is enough.
  if (states.includes('stopping')) return false;
  const record = usageRecordOf(workload);
  const due = unrecordedSince + RECORD_DELAY_MS;
  if (!record) return states.length > 0 ? view.reached(due) : account.changedAt >= due;
  // A loss is stored at once, or the next leader could count the same run again.
  if (!sameJson(record.lost, recordOf(account).lost)) return true;
  const hasChanged = account.changedAt > record.at || !sameJson(account.gpus, record.gpus);
  return hasChanged && (states.length === 0 || view.reached(due));
}

function storeRecord(workload: Workload, memory: Memory, view: View): Write[] {
  if (isDeleting(workload) || !isRecordDue(workload, memory, view)) return [];
  const message = JSON.stringify(recordOf(memory.account));
  const record = { type: GPU_USAGE, status: 'True', reason: 'Recorded', message } as const;
  const conditions = setCondition(workload.status?.conditions, record, view.now());
  return [patchStatus(Workload, workload, { conditions })];
}

function summaryOf(workload: Workload, account: Account): MeterReading<Memory>['summary'] {
  const { namespace, name } = workload.metadata;
  const owner = controllerOf(workload);
  const job = owner && `${owner.kind}/${owner.name}`;
  const queue = workload.spec?.queueName;
  const outcome = finishOf(workload)?.reason ?? 'Deleted';
  return (now) => {
    const gpuSeconds = gpuTimeOf(accrue(account, now));
    const fields = { namespace, job, workload: name, queue, outcome, gpuSeconds };
    return { message: 'GPU usage of a job', fields };
  };
}

function readingOf(workload: Workload, memory: Memory, view: View): MeterReading<Memory> {
  const finish = finishOf(workload);
  return {
    memory,
    perSecond: amountsOf(workload, { seconds: memory.account.gpus }),
    writes: storeRecord(workload, memory, view),
    endedAt: finish && timeOf(finish.lastTransitionTime),
    summary: summaryOf(workload, memory.account),
  };
}

function firstReading(workload: Workload, scope: Scope, view: View) {
  const record = usageRecordOf(workload);
  if (!record && gpuGrantsOf(workload).length === 0) return undefined;
  const now = view.now();
  const timeline = timelineFor(workload, scope, view);
  if (!record && now - timeline.reservedAt < PROMPT_MS) {
    const account = advance(emptyAccount(now), timeline.at(), now);
    return readingOf(workload, { account, unrecordedSince: now }, view);
  }
  const account = currentAccount(timeline, record, now);
  // What is told of a finished job from its timestamps alone is not worth storing.
  const firstHeldAt = finishOf(workload) ? Infinity : timeline.reservedAt;
  const unrecordedSince = record ? account.changedAt : firstHeldAt;
  return {
    ...readingOf(workload, { account, unrecordedSince }, view),
    since: (from: number) => amountsOf(workload, totalsSince(from, timeline, record, now)),
  };
}

export function gpuMeter(scope: Scope): Meter<Workload, Memory> {
  return {
    counters: GPU_COUNTERS,
    read(workload, view, memory) {
      if (!memory) return firstReading(workload, scope, view);
      const before = memory.account;
      if (finishOf(workload) && sumOf(before.gpus) === 0) return readingOf(workload, memory, view);
      const account = advance(before, timelineFor(workload, scope, view).at(), view.now());
      const wasRecorded = memory.unrecordedSince <= (usageRecordOf(workload)?.at ?? 0);
      const unrecordedSince = wasRecorded ? account.changedAt : memory.unrecordedSince;
      return {
        ...readingOf(workload, { account, unrecordedSince }, view),
        added: amountsOf(workload, { lost: combine(account.lost, before.lost, -1) }),
      };
    },
  };
}
