import { Workload } from '@headway-k8s/api';
import {
  isDeleting,
  patch,
  remove,
  type FieldError,
  type KubeObject,
  type View,
  type Wait,
  type Write,
} from '@headway-k8s/core';
import { heldAdmission, isSuspended, podSetNameOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import type { DescribedJob } from '../../integrations/described-job.js';
import { restored } from '../../integrations/pod-sets/restore.js';
import { coversJob, prebuiltNameOf } from '../../integrations/prebuilt.js';
import { classLabelOf, followLabel } from '../../integrations/priority.js';
import { jobErrors } from '../../integrations/validation.js';
import {
  asksFor,
  belongsTo,
  followGates,
  isMadeByKueue,
  wantedBy,
  type Wanted,
} from '../../integrations/workloads.js';
import { unprotect } from '../../model/finalizer.js';
import { isObstacle } from '../../model/queues/active-queue.js';
import { reportReclaimable } from '../../model/workload/status-writes.js';

/** An unfinished job, beside its Workloads. */
export interface Situation extends DescribedJob {
  readonly settings: QueueSettings;
  /** The job without what admission added to it. */
  readonly original: KubeObject;
  /** Undefined if it has left the queue. */
  readonly wanted: Wanted | undefined;
  readonly prebuiltName: string | undefined;
  readonly errors: readonly FieldError[];
  readonly workloads: readonly Workload[];
  /** The one that stands for the job as it is now. */
  readonly current: Workload | undefined;
}

export function situationOf(
  { jobKind, job }: DescribedJob,
  isQueued: boolean,
  workloads: readonly Workload[],
  settings: QueueSettings,
): Situation {
  const original = restored(jobKind, job, workloads);
  const wanted = isQueued ? wantedBy(jobKind, original) : undefined;
  const prebuiltName = wanted && prebuiltNameOf(job);
  const errors = wanted ? jobErrors(jobKind, original) : [];
  const isKueues = (workload: Workload) => !isSuspended(jobKind, job) && isMadeByKueue(workload);
  const current =
    wanted &&
    workloads.find(
      (workload) =>
        belongsTo(workload, job) &&
        (prebuiltName
          ? workload.metadata.name === prebuiltName && coversJob(workload, wanted)
          : asksFor(workload, wanted) ||
            (isKueues(workload) && asksFor(workload, wantedBy(jobKind, original, true)))),
    );
  return { jobKind, job, settings, original, wanted, prebuiltName, errors, workloads, current };
}

/** The next step in getting rid of a Workload. Plan it only if no Pod runs on its quota. */
export function discard(workload: Workload): Write[] {
  return isDeleting(workload) ? unprotect(Workload, workload) : [remove(Workload, workload)];
}

function followReclaimable(
  { jobKind, original, settings }: Situation,
  workload: Workload,
): Write[] {
  const sources = settings.reclaimablePods ? jobKind.podSets(original) : [];
  // A job that is done with all its Pods is about to finish, which frees the same quota.
  if (sources.every(({ reclaimable, count }) => reclaimable === count)) return [];
  const counts = sources.flatMap((source) =>
    source.reclaimable === undefined
      ? []
      : [{ name: podSetNameOf(source), count: source.reclaimable }],
  );
  return reportReclaimable(workload, counts);
}

function followQueue({ wanted }: Situation, prebuilt: Workload): Write[] {
  const queueName = wanted?.queueName;
  if (!queueName || queueName === prebuilt.spec?.queueName || heldAdmission(prebuilt)) return [];
  return [patch(Workload, prebuilt, (draft) => ((draft.spec ??= {}).queueName = queueName))];
}

/** Copies to the Workload what can change without stopping the job. */
export function followJob(
  situation: Situation,
  workload: Workload,
  view: View,
): { readonly writes: Write[]; readonly obstacle: Wait | undefined } {
  const { job, prebuiltName } = situation;
  const keepsItsClass = prebuiltName && !classLabelOf(job);
  const relabel = keepsItsClass ? [] : followLabel(situation, workload, view);
  const writes = [
    ...(isObstacle(relabel) ? [] : relabel),
    ...(prebuiltName ? followQueue(situation, workload) : followGates(job, workload)),
    ...followReclaimable(situation, workload),
  ];
  return { writes, obstacle: isObstacle(relabel) ? relabel : undefined };
}
