import type { TrainingJob } from '@headway-k8s/api';
import { isDeleting, podTrouble, progressing, waiting, type Decision } from '@headway-k8s/core';
import { isSuspended } from '@headway-k8s/jobs';
import { removeChildren } from '../replicas/children.js';
import type { TrainingJobContext } from '../replicas/context.js';
import { storeRecord, withoutPods } from '../replicas/record.js';
import { deleteAuxiliary } from './auxiliary.js';
import type { TrainingStatusDraft } from './status.js';

/**
 * Whether a job is suspended, or was resumed but still has Pods from before, which may be on the
 * wrong Nodes.
 */
export function isSuspending(
  { framework, object, children }: TrainingJobContext,
  status: TrainingStatusDraft,
): boolean {
  const hasOldPods =
    status.is('Suspended') && [...children.pods.values()].some((pod) => !isDeleting(pod));
  return isSuspended(framework.jobKind, object) || hasOldPods;
}

export function decideSuspended(
  context: TrainingJobContext,
  status: TrainingStatusDraft,
): Decision<TrainingJob> {
  const { framework, object, record, children, view } = context;
  const isStored = status.is('Suspended');
  status.suspended();
  // A queue waits for the active counts to clear. They are cleared here, as an unreadable spec is
  // not recounted.
  if (children.pods.size === 0) status.noneActive();
  // The Pods leave the record before they are deleted, or they would count as lost.
  const resetRecord = storeRecord(framework.kind, object, withoutPods(record));
  if (!isStored || resetRecord.length > 0)
    return status.decided({ outcome: progressing, writes: resetRecord });

  const terminating = [...children.pods.values()].filter(isDeleting);
  return status.decided({
    outcome:
      podTrouble(view, terminating) ??
      waiting('Suspended', 'spec.runPolicy.suspend is true.', { quiet: true }),
    writes: [...removeChildren(children, () => true), ...deleteAuxiliary(context)],
  });
}
