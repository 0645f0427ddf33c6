// What a cycle has decided, as writes to Workloads.
import { QueueLabel, Workload } from '@headway-k8s/api';
import { keyOf, sameJson, type Announcement, type View, type Write } from '@headway-k8s/core';
import type { QueueSettings } from '../config/settings.js';
import { preemptionBy } from '../metrics/transitions.js';
import { checksFor } from '../model/queues/spec.js';
import { recordPreemption } from '../model/workload/preemption-history.js';
import type { ReasonAndMessage } from '../model/workload/status-writes.js';
import { markPending, preempt, reserve } from '../model/workload/transitions.js';
import {
  nameOf,
  promiseVerdict,
  type SchedulerVerdict,
  storedVerdict,
} from '../model/workload/verdict.js';
import type { AssignedEntry, CycleResult, PromisedEntry } from './cycle.js';
import { podSetAssignmentsOf, termsFor } from './flavors/assigner.js';
import type { QueueEntry } from './pending/cursor.js';
import type { PendingGroup } from './pending/groups.js';
import { conditionReasonOf, statusInQueue } from './pending/status.js';
import type { Victim } from './preemption/search.js';

const PURPOSES: Record<Victim['reason'], string> = {
  InClusterQueue: 'which comes first in that queue',
  InCohortReclamation: 'which takes back quota that it lent',
  InCohortReclaimWhileBorrowing: 'which has a higher priority to borrow',
  InCohortFairSharing: 'which has less than its fair share',
};

/** The verdicts that only a Workload's turn in a cycle can renew. */
const FROM_A_TRY: readonly (SchedulerVerdict['reason'] | undefined)[] = [
  'WaitingForPreemptedWorkloads',
  'PreemptionCycle',
];

function admissionWrites(
  { workload, group: { clusterQueue }, assignment }: AssignedEntry,
  now: number,
): Write[] {
  const granted = {
    clusterQueue: clusterQueue.name,
    podSetAssignments: podSetAssignmentsOf(assignment),
  };
  return reserve(workload, granted, checksFor(clusterQueue.spec, granted), now);
}

/**
 * The eviction's message is the only record of the preemptor. Kueue stores its UID in the same
 * form.
 */
export function preemptorUidIn({ reason, message }: ReasonAndMessage): string | undefined {
  return reason === 'Preempted' ? /\(UID: ([\w-]+)/.exec(message)?.[1] : undefined;
}

function evictionWrites({ workload, reason }: Victim, by: QueueEntry, now: number): Write[] {
  const { uid, labels } = by.workload.metadata;
  const jobUid = labels?.[QueueLabel.jobUid];
  const ids = `UID: ${uid}${jobUid ? `, JobUID: ${jobUid}` : ''}`;
  const message = `Preempted for ${nameOf(by.workload)} (${ids}) of ClusterQueue ${by.group.clusterQueue.name}, ${PURPOSES[reason]}.`;
  const announce: Announcement[] = [
    preemptionBy(by.group.clusterQueue.name, reason),
    { type: 'Normal', reason: 'Preempted', message, about: workload },
    {
      type: 'Normal',
      reason: 'PreemptedWorkload',
      message: `Preempted ${nameOf(workload)} (${reason}).`,
      about: by.workload,
    },
  ];
  const history = recordPreemption(by.workload, workload, now);
  return preempt(workload, { reason, message }, now, history).map((write) => ({
    ...write,
    announce: [...(write.announce ?? []), ...announce],
  }));
}

/** Writes a changed verdict. With none, the Workload's status says that it waits its turn. */
function storeVerdict(
  { workload, group }: QueueEntry,
  wanted: SchedulerVerdict | undefined,
  now: number,
  settings: QueueSettings,
): Write[] {
  if (sameJson(wanted, group.withoutRoom.has(workload) ? storedVerdict(workload) : group.verdict))
    return [];
  const pending = statusInQueue(group.request, group.clusterQueue, wanted);
  const reason = conditionReasonOf(pending, settings);
  return markPending(workload, { ...pending, reason, message: pending.wait.message }, now);
}

/**
 * A new promise is stored before its victims are evicted, so that no victim can take the quota
 * back.
 */
function isNewPromise({ group, assignment }: AssignedEntry): boolean {
  return !sameJson(group.verdict?.promise?.terms, termsFor(assignment));
}

function* promiseWrites(
  entry: PromisedEntry,
  view: View,
  settings: QueueSettings,
): Generator<Write> {
  const { assignment, awaited } = entry;
  const [failure = ''] = assignment.victims.flatMap(({ workload: { metadata } }) => {
    const refusal = view.refusal(Workload, metadata);
    return refusal ? [`. The eviction of ${keyOf(metadata)} fails: ${refusal.message}`] : [];
  });
  const wanted = promiseVerdict(
    'WaitingForPreemptedWorkloads',
    termsFor(assignment),
    awaited,
    failure,
  );
  yield* storeVerdict(entry, wanted, view.now(), settings);
  if (isNewPromise(entry)) return;
  for (const victim of assignment.victims) yield* evictionWrites(victim, entry, view.now());
}

interface CycleContext {
  readonly groups: readonly PendingGroup[];
  readonly isInFlight: (workload: Workload) => boolean;
  /**
   * The admitted Workloads whose Pods are not ready, which block all admission under
   * `blockAdmission`.
   */
  readonly unready: readonly Workload[];
}

export function* writesOf(
  { admitted, promised, held, cutOff }: CycleResult,
  { groups, isInFlight, unready }: CycleContext,
  view: View,
  settings: QueueSettings,
): Generator<Write> {
  const now = view.now();
  for (const entry of admitted) yield* admissionWrites(entry, now);
  // Promises after the first that still needs evictions may count on those, so they wait for the
  // next cycle.
  const firstUnevicted = promised.find(
    (entry) => entry.isUnchecked || (entry.assignment.victims.length > 0 && isNewPromise(entry)),
  );
  for (const entry of promised) {
    if (!entry.isUnchecked) yield* promiseWrites(entry, view, settings);
    if (entry === firstUnevicted) break;
  }
  for (const entry of held) yield* storeVerdict(entry, entry.verdict, now, settings);
  if (cutOff && unready.length > 0) {
    yield* storeVerdict(
      cutOff,
      promiseVerdict('WaitingForPodsReady', termsFor(cutOff.assignment), unready),
      now,
      settings,
    );
  }

  const answered = new Set(
    [...admitted, ...promised, ...held, cutOff].map((entry) => entry?.workload),
  );
  for (const group of groups) {
    const standing = group.overMaxQuota ?? group.cannotStart;
    const isCurrent = sameJson(group.verdict, standing);
    // Keep a verdict that this cycle may not have reached, because it was cut short.
    if ((cutOff ?? firstUnevicted) && (isCurrent || FROM_A_TRY.includes(group.verdict?.reason)))
      continue;
    for (const workload of isCurrent ? group.withoutRoom : group.workloads) {
      if (answered.has(workload) || isInFlight(workload)) continue;
      yield* storeVerdict({ workload, group }, standing, now, settings);
    }
  }
}
