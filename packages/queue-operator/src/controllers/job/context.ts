import { Workload } from '@headway-k8s/api';
import {
  isDeleting,
  patch,
  remove,
  type Decision,
  type FieldError,
  type KubeObject,
  type View,
  type Wait,
  type Write,
} from '@headway-k8s/core';
import { heldAdmission, isSuspended, podSetNameOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { restored } from '../../integrations/pod-sets/restore.js';
import { coversJob, prebuiltNameOf } from '../../integrations/prebuilt.js';
import { classLabelOf, syncPriorityClass } from '../../integrations/priority.js';
import type { GenericJob } from '../../integrations/scope.js';
import { jobErrors } from '../../integrations/validation.js';
import {
  belongsTo,
  desiredSpecOf,
  isEquivalent,
  isMadeByKueue,
  syncGates,
  type DesiredSpec,
} from '../../integrations/workloads.js';
import { IN_USE } from '../../model/metadata.js';
import { isWait } from '../../model/queues/active-queue.js';
import { reportReclaimable } from '../../model/workload/status-writes.js';

export type JobDecision = Omit<Decision<KubeObject>, 'writes'> & {
  readonly writes?: readonly Write[];
};

/** An unfinished job, with its Workloads and what they should be. */
export interface QueuedJobContext extends GenericJob {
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
  settings: QueueSettings,
): QueuedJobContext {
  const original = restored(jobKind, job, workloads);
  const desired = isQueued ? desiredSpecOf(jobKind, original) : undefined;
  const prebuiltName = desired && prebuiltNameOf(job);
  const errors = desired ? jobErrors(jobKind, original) : [];
  const isKueues = (workload: Workload) => !isSuspended(jobKind, job) && isMadeByKueue(workload);
  const current =
    desired &&
    workloads.find(
      (workload) =>
        belongsTo(workload, job) &&
        (prebuiltName
          ? workload.metadata.name === prebuiltName && coversJob(workload, desired)
          : isEquivalent(workload, desired) ||
            (isKueues(workload) && isEquivalent(workload, desiredSpecOf(jobKind, original, true)))),
    );
  return { jobKind, job, settings, original, desired, prebuiltName, errors, workloads, current };
}

/** Deletes a Workload, and then removes its finalizer. Call it only if no Pod runs on its quota. */
export function deleteWorkload(workload: Workload): Write[] {
  return isDeleting(workload) ? IN_USE.remove(Workload, workload) : [remove(Workload, workload)];
}

function syncReclaimablePods(
  { jobKind, original, settings }: QueuedJobContext,
  workload: Workload,
): Write[] {
  const sources = settings.reclaimablePods ? jobKind.podSets(original) : [];
  // Skip the write for a job that is done with all its Pods: it is about to finish, which frees the
  // same quota.
  if (sources.every(({ reclaimable, count }) => reclaimable === count)) return [];
  const counts = sources.flatMap((source) =>
    source.reclaimable === undefined
      ? []
      : [{ name: podSetNameOf(source), count: source.reclaimable }],
  );
  return reportReclaimable(workload, counts);
}

function syncQueueName({ desired }: QueuedJobContext, prebuilt: Workload): Write[] {
  const queueName = desired?.queueName;
  if (!queueName || queueName === prebuilt.spec?.queueName || heldAdmission(prebuilt)) return [];
  return [patch(Workload, prebuilt, (draft) => ((draft.spec ??= {}).queueName = queueName))];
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
    ...syncReclaimablePods(context, workload),
  ];
  return { writes, wait: isWait(relabel) ? relabel : undefined };
}
