import { Workload } from '@headway-k8s/api';
import {
  isDeleting,
  patch,
  progressing,
  remove,
  type Announcement,
  sameJson,
  type Decision,
  type FieldError,
  type KubeObject,
  type View,
  type Wait,
  type Write,
} from '@headway-k8s/core';
import {
  finishOf,
  heldAdmission,
  isSuspended,
  podSetNameOf,
  setSuspended,
} from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isElastic } from '../../integrations/elastic.js';
import { restored } from '../../integrations/pod-sets/restore.js';
import { isMatchOf, prebuiltNameOf } from '../../integrations/prebuilt.js';
import { classLabelOf, syncPriorityClass } from '../../integrations/priority.js';
import type { GenericJob, Scope } from '../../integrations/scope.js';
import { jobErrors } from '../../integrations/validation.js';
import {
  belongsTo,
  desiredSpecOf,
  syncGates,
  type DesiredSpec,
} from '../../integrations/workloads.js';
import { IN_USE } from '../../model/metadata.js';
import { isWait } from '../../model/queues/active-queue.js';
import { reportReclaimable } from '../../model/workload/reclaimable.js';
import { referencesOf } from '../../model/requests/references.js';

export type JobDecision = Omit<Decision<KubeObject>, 'writes'> & {
  readonly writes?: readonly Write[];
  /** The UID of the job on whose quota this one's Pods run, if they need any. */
  readonly runsFor?: string;
};

/** Suspends a job that has no Workload of its own. */
export function suspend(
  { jobKind, job }: GenericJob,
  message: string,
  ...more: Announcement[]
): JobDecision {
  const write = patch(jobKind.kind, job, (draft) => setSuspended(jobKind, draft, true), {
    announce: [{ type: 'Normal', reason: 'Suspended', message }, ...more],
  });
  return { outcome: progressing, writes: [write] };
}

const isReplaced = (workload: Workload) => finishOf(workload)?.reason === 'WorkloadSliceReplaced';

/** An unfinished job, with its Workloads and what they should be. */
export interface QueuedJobContext extends GenericJob {
  readonly scope: Scope;
  readonly settings: QueueSettings;
  /** The job without what admission added to it. */
  readonly original: KubeObject;
  /** The spec that its Workload should have. Undefined if the job is no longer queued. */
  readonly desired: DesiredSpec | undefined;
  readonly prebuiltName: string | undefined;
  readonly errors: readonly FieldError[];
  readonly workloads: readonly Workload[];
  /** The Workload that matches the job as it is now. */
  readonly current: Workload | undefined;
}

export function jobContextOf(
  { jobKind, job }: GenericJob,
  isQueued: boolean,
  workloads: readonly Workload[],
  scope: Scope,
): QueuedJobContext {
  const original = restored(jobKind, job, workloads);
  const desired = isQueued ? desiredSpecOf(jobKind, original) : undefined;
  const prebuiltName = desired && prebuiltNameOf(job);
  const errors = desired ? jobErrors(jobKind, original) : [];
  const isRunning = !isSuspended(jobKind, job);
  // A running job whose templates can no longer be read runs on. Its Pods are still held to its grant.
  const isUnreadable = isRunning && !!jobKind.rendering?.errors(job).length;
  const current =
    desired &&
    workloads.find(
      (workload) =>
        belongsTo(workload, job) &&
        !isReplaced(workload) &&
        (isUnreadable || isMatchOf(workload, { jobKind, job: original }, { isRunning, desired })),
    );
  const { settings } = scope;
  return {
    jobKind,
    job,
    scope,
    settings,
    original,
    desired,
    prebuiltName,
    errors,
    workloads,
    current,
  };
}

/** Deletes a Workload, and then removes its finalizer. Call it only if no Pod runs on its quota. */
export function deleteWorkload(workload: Workload): Write[] {
  return isDeleting(workload) ? IN_USE.remove(Workload, workload) : [remove(Workload, workload)];
}

/** How many Pods of each pod set will not be needed again, for the kinds that can tell. */
function reclaimableOf({ jobKind, job, original }: QueuedJobContext) {
  const started = jobKind.podSets(job);
  return jobKind.podSets(original).flatMap((source, index) => {
    if (source.reclaimable === undefined) return [];
    // A job that was started smaller may have had its completions lowered too.
    const { count = 0, reclaimable = 0 } = started[index] ?? {};
    const asStarted = reclaimable > 0 ? source.count - count + reclaimable : 0;
    const done = Math.max(source.reclaimable, asStarted);
    return [{ name: podSetNameOf(source), count: done, isAll: done === source.count }];
  });
}

export function syncReclaimablePods(
  context: QueuedJobContext,
  workload: Workload,
  view: View,
): Write[] {
  const counts =
    context.settings.reclaimablePods && !isElastic(context) ? reclaimableOf(context) : [];
  // Skip the write for a job that is done with all its Pods: it is about to finish, which frees the
  // same quota.
  if (counts.every(({ isAll }) => isAll)) return [];
  return reportReclaimable(
    workload,
    counts.map(({ name, count }) => ({ name, count })),
    view.now(),
  );
}

function syncQueueName({ desired }: QueuedJobContext, prebuilt: Workload): Write[] {
  const queueName = desired?.queueName;
  if (!queueName || queueName === prebuilt.spec?.queueName || heldAdmission(prebuilt)) return [];
  return [patch(Workload, prebuilt, (draft) => ((draft.spec ??= {}).queueName = queueName))];
}

/** An edit of what the Pods name leaves a Workload equivalent, but decides whether it may preempt. */
function syncReferences({ desired, prebuiltName }: QueuedJobContext, workload: Workload): Write[] {
  if (!desired || prebuiltName || heldAdmission(workload)) return [];
  if (sameJson(referencesOf({ spec: desired }), referencesOf({ spec: workload.spec }))) return [];
  return [patch(Workload, workload, (draft) => Object.assign((draft.spec ??= {}), desired))];
}

/** Copies to the Workload what can change without stopping the job. */
export function syncFromJob(
  context: QueuedJobContext,
  workload: Workload,
  view: View,
): { readonly writes: Write[]; readonly wait: Wait | undefined } {
  const { job, prebuiltName } = context;
  const keepsItsClass = prebuiltName && !classLabelOf(job);
  const relabel = keepsItsClass ? [] : syncPriorityClass(context, workload, view);
  const writes = [
    ...(isWait(relabel) ? [] : relabel),
    ...(prebuiltName ? syncQueueName(context, workload) : syncGates(job, workload)),
    ...syncReclaimablePods(context, workload, view),
    ...syncReferences(context, workload),
  ];
  return { writes, wait: isWait(relabel) ? relabel : undefined };
}
