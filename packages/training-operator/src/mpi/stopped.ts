// An MPIJob that is suspended or has ended.
import type { TrainingJob } from '@headway-k8s/api';
import { elapsed, hasEnded, isDeleting, podTrouble, progressing } from '@headway-k8s/core';
import { timestamp, trueCondition, waiting, type Decision } from '@headway-k8s/core';
import { isPodActive, isSuspended } from '@headway-k8s/jobs';
import { deleteAuxiliary } from '../lifecycle/auxiliary.js';
import { IDLE_POD_GRACE_SECONDS, stillRunning } from '../lifecycle/finished.js';
import { TrainingStatusDraft } from '../lifecycle/status.js';
import { terminationWait } from '../replicas/reconcile.js';
import { allPodsOf, removeAll, removeLauncher, removeWorker } from './children.js';
import type { MpiContext } from './context.js';

/** A suspension runs to its end, so that a new launcher never reaches an old worker. */
export function isMpiSuspending(
  { framework, object, children }: MpiContext,
  status: TrainingStatusDraft,
): boolean {
  const hasOld = children.launcher !== undefined || children.workers.size > 0;
  return isSuspended(framework.jobKind, object) || (status.is('Suspended') && hasOld);
}

/** The launcher goes too. A new one waits for its workers again, and takes the template as it is then. */
export function decideMpiSuspended(
  context: MpiContext,
  status: TrainingStatusDraft,
): Decision<TrainingJob> {
  const { framework, object, children, view } = context;
  const isStored = status.is('Suspended');
  status.suspended();
  const live = allPodsOf(children).filter((pod) => !hasEnded(pod));
  if (live.length === 0) status.noneActive();
  if (!isStored) return status.decided();
  const resting = isSuspended(framework.jobKind, object)
    ? waiting('Suspended', 'spec.runPolicy.suspend is true.', { quiet: true })
    : (terminationWait(live) ?? progressing);
  return status.decided({
    outcome: podTrouble(view, allPodsOf(children).filter(isDeleting)) ?? resting,
    writes: [...removeAll(children), ...deleteAuxiliary(context)],
  });
}

export function decideMpiFinished(
  context: MpiContext,
  endedAt: string | undefined,
): Decision<TrainingJob> {
  const { object, children, view } = context;
  const status = new TrainingStatusDraft(context);
  const finishedAt = (status.fields.completionTime ??= endedAt ?? timestamp(view.now()));
  const { cleanPodPolicy, ttlSecondsAfterFinished } = object.spec?.runPolicy ?? {};
  const policy = cleanPodPolicy || undefined;
  const pods = allPodsOf(children);
  const live = pods.filter(isPodActive);
  if (live.length === 0) status.noneActive();

  const stopsLive =
    live.length > 0 &&
    (policy ? policy !== 'None' : elapsed(view, finishedAt, IDLE_POD_GRACE_SECONDS));
  const workers = [...children.workers.values()].filter(
    (pod) => policy === 'All' || (stopsLive && isPodActive(pod)),
  );
  const { launcher } = children;
  const isOver = ['Complete', 'Failed'].some((type) =>
    trueCondition(launcher?.status?.conditions, type),
  );
  // As upstream's, the TTL deletes the launcher and leaves the MPIJob.
  const dropsLauncher =
    (!isOver && (status.is('Failed') || stopsLive)) ||
    (launcher !== undefined && elapsed(view, finishedAt, ttlSecondsAfterFinished));
  const why = policy
    ? `cleanPodPolicy is ${policy}`
    : `without a cleanPodPolicy, they are deleted after ${IDLE_POD_GRACE_SECONDS} s`;
  return status.decided({
    outcome: podTrouble(view, pods.filter(isDeleting)) ?? stillRunning(live, why),
    writes: [
      ...workers.map(removeWorker),
      ...(dropsLauncher ? removeLauncher(children) : []),
      ...deleteAuxiliary(context),
    ],
  });
}
