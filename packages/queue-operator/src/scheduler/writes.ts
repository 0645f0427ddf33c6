// What a cycle has decided, as writes to Workloads.
import { QueueLabel, Workload } from '@headway-k8s/api';
import { keyOf, sameJson, type Announcement, type View, type Write } from '@headway-k8s/core';
import { preemptionBy } from '../metrics/transitions.js';
import { checksFor } from '../model/queues/checks.js';
import { explain, preempt, reserve } from '../model/workload/transitions.js';
import { nameOf, promising, type Verdict } from '../model/workload/verdict.js';
import type { Cycle, Grant } from './cycle.js';
import { assignmentsOf, termsFor } from './flavors/assigner.js';
import type { Contenders, Entry } from './pending/cursor.js';
import { standingInLine } from './pending/status.js';
import type { Victim } from './preemption/search.js';

const PURPOSES: Record<Victim['reason'], string> = {
  InClusterQueue: 'which comes first in that queue',
  InCohortReclamation: 'which takes back quota that it lent',
  InCohortReclaimWhileBorrowing: 'which has a higher priority to borrow',
  InCohortFairSharing: 'which has less than its fair share',
};

function admission({ workload, group: { offer }, placement }: Grant, now: number): Write[] {
  const granted = { clusterQueue: offer.name, podSetAssignments: assignmentsOf(placement) };
  return reserve(workload, granted, checksFor(offer.spec, granted), now);
}

function eviction({ workload, reason }: Victim, by: Entry, now: number): Write[] {
  const { uid, labels } = by.workload.metadata;
  const jobUid = labels?.[QueueLabel.jobUid];
  const ids = `UID: ${uid}${jobUid ? `, JobUID: ${jobUid}` : ''}`;
  const message = `Preempted for ${nameOf(by.workload)} (${ids}) of ClusterQueue ${by.group.offer.name}, ${PURPOSES[reason]}.`;
  const announce: Announcement[] = [
    preemptionBy(by.group.offer.name, reason),
    { type: 'Normal', reason: 'Preempted', message, about: workload },
    {
      type: 'Normal',
      reason: 'PreemptedWorkload',
      message: `Preempted ${nameOf(workload)} (${reason}).`,
      about: by.workload,
    },
  ];
  return preempt(workload, { reason, message }, now).map((write) => ({
    ...write,
    announce: [...(write.announce ?? []), ...announce],
  }));
}

/** With no verdict, it is told that it waits its turn. */
function tell({ workload, group }: Entry, wanted: Verdict | undefined, now: number): Write[] {
  if (sameJson(wanted, group.verdict)) return [];
  const { wait, ...standing } = standingInLine(group.claim, group.offer, wanted);
  return explain(workload, { ...standing, message: wait.message }, now);
}

/** A promise is stored before its victims are evicted, so that none can take its quota again. */
function isNew({ group, placement }: Grant): boolean {
  return !sameJson(group.verdict?.promise?.terms, termsFor(placement));
}

function* promise(grant: Cycle['promised'][number], view: View): Generator<Write> {
  const { placement, awaited } = grant;
  const [trouble = ''] = placement.victims.flatMap(({ workload: { metadata } }) => {
    const refusal = view.refusal(Workload, metadata);
    return refusal ? [`. The eviction of ${keyOf(metadata)} fails: ${refusal.message}`] : [];
  });
  const wanted = promising('WaitingForPreemptedWorkloads', termsFor(placement), awaited, trouble);
  yield* tell(grant, wanted, view.now());
  if (isNew(grant)) return;
  for (const victim of placement.victims) yield* eviction(victim, grant, view.now());
}

interface Circumstances {
  readonly groups: readonly Contenders[];
  readonly isUnderWay: (workload: Workload) => boolean;
  /** The admitted Workloads that hold up all admission. */
  readonly unready: readonly Workload[];
}

export function* writesOf(
  { admitted, promised, cutOff }: Cycle,
  { groups, isUnderWay, unready }: Circumstances,
  view: View,
): Generator<Write> {
  const now = view.now();
  for (const grant of admitted) yield* admission(grant, now);
  // Later promises may count on evictions that have yet to be made, and wait for the next cycle.
  const unbacked = promised.find((grant) => grant.placement.victims.length > 0 && isNew(grant));
  for (const grant of promised) {
    yield* promise(grant, view);
    if (grant === unbacked) break;
  }
  if (cutOff && unready.length > 0) {
    yield* tell(cutOff, promising('WaitingForPodsReady', termsFor(cutOff.placement), unready), now);
  }

  const answered = new Set([...admitted, ...promised, cutOff].map((entry) => entry?.workload));
  for (const group of groups) {
    if (sameJson(group.verdict, group.never)) continue;
    // A cycle that was cut short may not have come to it.
    if ((cutOff ?? unbacked) && group.verdict?.reason === 'WaitingForPreemptedWorkloads') continue;
    for (const workload of group.workloads) {
      if (answered.has(workload) || isUnderWay(workload)) continue;
      yield* tell({ workload, group }, group.never, now);
    }
  }
}
