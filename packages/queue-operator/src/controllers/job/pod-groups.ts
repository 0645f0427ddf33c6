// What only a gated job needs: its members' finalizers, the Pods that it has too many or too few of,
// and the hold on the Workload of one that is scaled to zero.
import { QueueLabel, Workload } from '@headway-k8s/api';
import {
  blocker,
  elapsed,
  hasEnded,
  isDeleting,
  patch,
  progressing,
  remove,
  settled,
  waiting,
} from '@headway-k8s/core';
import type { Outcome, Pod, View, Write } from '@headway-k8s/core';
import {
  awaitsQuota,
  evictionOf,
  finishOf,
  heldAdmission,
  isCurrent,
  isOnHold,
  resultOf,
} from '@headway-k8s/jobs';
import {
  fillsPlace,
  hasSucceeded,
  MEMBER_FINALIZER,
  totalCountOf,
} from '../../integrations/gated/members.js';
import { bySeniority, ownerReference } from '../../integrations/gated/plain-pods.js';
import { QueuedPod, takesQuota, type PodGroup } from '../../integrations/pod-group.js';
import { isMatchOf } from '../../integrations/prebuilt.js';
import { queueNameOf, type GenericJob } from '../../integrations/scope.js';
import { markPending, release, reportAbsentPods } from '../../model/workload/transitions.js';
import { ON_HOLD } from '../../scheduler/pending/status.js';
import { deleteWorkload, type JobDecision } from './context.js';

/** How long a deleted member is kept, so that its group keeps its Workload until a replacement comes. */
const REPLACEMENT_SECONDS = 30;

const isOwnerOf = ({ metadata }: Workload, pod: Pod) =>
  metadata.ownerReferences?.some(({ uid }) => uid === pod.metadata.uid) ?? false;

/** Whether a member that has ended or is deleted is still of use to its group. */
function isStillNeeded(pod: Pod, gated: GenericJob, group: PodGroup, view: View): boolean {
  const { workload, origin, absent, members, isServing } = group;
  if (origin !== 'group' || !workload || !isCurrent(workload)) return false;
  if (resultOf(gated.jobKind, gated.job) ?? isDeleting(gated.job)) return !!heldAdmission(workload);
  if (hasSucceeded(pod) && !isServing && members.some((other) => !isDeleting(other))) return true;
  // The Workload is deleted with its last owner, so a replacement must own it before this one goes.
  const isReplaced =
    absent === 0 &&
    members.every((other) => !fillsPlace(other, isServing) || isOwnerOf(workload, other));
  return !isReplaced && !elapsed(view, pod.metadata.deletionTimestamp, REPLACEMENT_SECONDS);
}

function removeFinalizers(gated: GenericJob, group: PodGroup, view: View): Write[] {
  return group.members
    .filter((pod) => MEMBER_FINALIZER.isOn(pod) && (hasEnded(pod) || isDeleting(pod)))
    .filter((pod) => !isStillNeeded(pod, gated, group, view))
    .flatMap((pod) => MEMBER_FINALIZER.remove(QueuedPod, pod));
}

/** The gated members of a plain group for which its Workload has no place. */
function surplusOf({ members, workload, podSetOf, isServing }: PodGroup): Pod[] {
  const places = new Map(workload?.spec?.podSets?.map(({ name, count }) => [name, count]));
  return members
    .filter((pod) => fillsPlace(pod, isServing))
    .sort(bySeniority)
    .filter((pod) => {
      const left = places.get(podSetOf(pod));
      if (left !== undefined) places.set(podSetOf(pod), left - 1);
      return left !== undefined && left <= 0 && awaitsQuota(pod);
    });
}

function syncMembers(gated: GenericJob, group: PodGroup, workload: Workload): Write[] {
  const { members, isServing } = group;
  const queueName = queueNameOf(gated.job);
  if (group.origin === 'parent') {
    const relabelled = members.filter(
      (pod) => queueName && awaitsQuota(pod) && queueNameOf(pod) !== queueName,
    );
    return relabelled.map((pod) =>
      patch(QueuedPod, pod, ({ metadata }) =>
        Object.assign((metadata.labels ??= {}), { [QueueLabel.queueName]: queueName }),
      ),
    );
  }
  // A Workload that is about to be remade from the members says nothing of how many they may be.
  const isSettled =
    members.some(takesQuota) ||
    members.filter((pod) => fillsPlace(pod, isServing)).length > (totalCountOf(gated.job) ?? 1);
  const surplus = isSettled && group.absent === 0 ? surplusOf(group) : [];
  const deleting = surplus.flatMap((pod) => [
    ...MEMBER_FINALIZER.remove(QueuedPod, pod),
    remove(QueuedPod, pod, {
      announce: [
        {
          type: 'Normal',
          reason: 'ExcessPodDeleted',
          message: 'Its group already has all its Pods.',
          about: pod,
        },
      ],
    }),
  ]);
  const joining = members.filter(
    (pod) => fillsPlace(pod, isServing) && !surplus.includes(pod) && !isOwnerOf(workload, pod),
  );
  if (joining.length === 0) return deleting;
  const owners = members
    .filter((pod) => joining.includes(pod) || isOwnerOf(workload, pod))
    .map(ownerReference);
  const others =
    workload.metadata.ownerReferences?.filter(({ kind }) => kind !== QueuedPod.kind) ?? [];
  return [
    ...deleting,
    patch(
      Workload,
      workload,
      ({ metadata }) => (metadata.ownerReferences = [...others, ...owners]),
    ),
  ];
}

/** The writes to a gated job's members and their references, which go beside any other plan. */
export function upkeepOf(gated: GenericJob, group: PodGroup, view: View): Write[] {
  const { workload, origin } = group;
  const isLive = !resultOf(gated.jobKind, gated.job) && !isDeleting(gated.job);
  const syncing =
    origin !== 'pod' && isLive && workload && isCurrent(workload)
      ? syncMembers(gated, group, workload)
      : [];
  return [...removeFinalizers(gated, group, view), ...syncing];
}

function disagreement({ job }: GenericJob, { members, isServing }: PodGroup): string | undefined {
  const other = members.find(
    (pod) =>
      fillsPlace(pod, isServing) &&
      (queueNameOf(pod) !== queueNameOf(job) || totalCountOf(pod) !== totalCountOf(job)),
  );
  return (
    other &&
    `Pods ${job.metadata.name} and ${other.metadata.name} differ in their queue or their total count.`
  );
}

function whyNoWorkload(gated: GenericJob, group: PodGroup): Outcome | undefined {
  const { workloadName: name, absent } = group;
  const details = {
    blockers: [{ kind: Workload.kind, namespace: gated.job.metadata.namespace, name }],
  };
  if (group.isNameTaken)
    return waiting('WorkloadNameConflict', `Workload ${name} is not that of a Pod group.`, details);
  if (group.isPrebuilt)
    return waiting(
      'PrebuiltWorkloadNotFound',
      `Its prebuilt Workload ${name} does not exist.`,
      details,
    );
  if (group.isOnHold) return settled;
  const why = group.origin === 'group' && disagreement(gated, group);
  if (why) return waiting('InvalidJob', why);
  const total = totalCountOf(gated.job) ?? 1;
  return absent > 0
    ? waiting('PodGroupIncomplete', `Group ${name} has ${total - absent} of its ${total} Pods.`)
    : undefined;
}

/** The decision for a gated job that no other sort of job would get. Undefined if there is none. */
export function decideForGroup(
  gated: GenericJob,
  group: PodGroup,
  view: View,
): JobDecision | undefined {
  const { workload, origin, members } = group;
  if (origin === 'pod' || resultOf(gated.jobKind, gated.job)) return undefined;
  const isStopped = !members.some(takesQuota);
  if (isDeleting(gated.job)) {
    // A group that is scaled away leaves its parent, so the garbage collector would keep its Workload.
    const isOver = origin === 'parent' && workload && isStopped;
    return isOver
      ? { outcome: settled, writes: deleteWorkload(workload), confirm: !!heldAdmission(workload) }
      : undefined;
  }
  if (!workload) {
    const outcome = isStopped ? whyNoWorkload(gated, group) : undefined;
    return outcome && { outcome };
  }
  // The name is the group's, so a later group can have a Workload only once the last one's is gone.
  if (finishOf(workload) && isStopped && !group.isPrebuilt && members.some(awaitsQuota)) {
    return { outcome: progressing, writes: deleteWorkload(workload) };
  }
  if (!isCurrent(workload)) return undefined;

  const now = view.now();
  if (group.isOnHold) {
    if (!isStopped) return { outcome: progressing };
    const holding = heldAdmission(workload)
      ? release(workload, now, ON_HOLD)
      : markPending(workload, { ...ON_HOLD, isInQueue: false }, now);
    return { outcome: settled, writes: holding, confirm: !!heldAdmission(workload) };
  }
  if (isOnHold(workload)) {
    // It must first have its new size, or it would be admitted at its old one.
    if (!isMatchOf(workload, gated, { isRunning: false })) return undefined;
    const back = { reason: 'Pending', message: 'Its job is scaled up again.', isInQueue: true };
    return { outcome: progressing, writes: markPending(workload, back, now) };
  }
  // This is stored before any release of quota, or the group would be admitted again without its Pods.
  const reporting = view.refusal(Workload, workload.metadata)
    ? []
    : reportAbsentPods(workload, group.absent > 0, now);
  return reporting.length > 0 ? { outcome: progressing, writes: reporting } : undefined;
}

/** The wait of an admitted group that lacks some of its Pods. */
export function waitingForReplacements(
  { absent, workloadName }: PodGroup,
  workload: Workload,
): Outcome | undefined {
  if (absent === 0 || evictionOf(workload)) return undefined;
  const message = `Group ${workloadName} holds its quota, and lacks ${absent} of its Pods.`;
  return waiting('WaitingForReplacementPods', message, { blockers: [blocker(workload)] });
}
