import type { TrainingJob } from '@headway-k8s/api';
import { blocker, podTrouble, progressing, sameJson, waiting } from '@headway-k8s/core';
import type { Decision, FieldError, Outcome } from '@headway-k8s/core';
import { combineSteps, partlyScheduled, unselectedPod, waitingForFix } from '@headway-k8s/jobs';
import type { ReplicaContext } from '../replicas/context.js';
import { announcementsOf, nextRecord } from '../replicas/next-record.js';
import {
  creations,
  permanentCreateError,
  removeFailedPods,
  removeSurplus,
  replacementDelay,
  terminationWait,
} from '../replicas/reconcile.js';
import { storeRecord } from '../replicas/record.js';
import { describeReplica, isActive } from '../replicas/replica-state.js';
import { reconcilePodGroup } from './auxiliary.js';
import type { TrainingStatusDraft } from './status.js';

function describeProgress(
  { framework, job, replicas }: ReplicaContext,
  status: TrainingStatusDraft,
): void {
  const replaced = replicas.find(({ failure }) => failure === 'new' || failure === 'counted');
  const hasDecidingPod = replicas.some(
    (replica) => replica.group.type === framework.success(job).type && isActive(replica),
  );
  const hasRestarted =
    !status.is('Restarting') || replicas.every(({ state }) => state.is !== 'pending');
  if (replaced) status.restarting(describeReplica(replaced));
  else if (hasDecidingPod && hasRestarted) status.running();
}

function isResized({ job, record: { launched } }: ReplicaContext): boolean {
  const types = [...Object.keys(launched), ...job.groups.map(({ type }) => type)];
  return types.some((type) => job.count(type) !== (launched[type] ?? 0));
}

function serviceWait({ replicas, children }: ReplicaContext): Outcome | undefined {
  for (const { name, pod } of replicas) {
    const wait = pod && unselectedPod(children.services.get(name), pod);
    if (wait) return wait;
  }
  return undefined;
}

function sidecarWait({ replicas }: ReplicaContext): Outcome | undefined {
  const { pod, group } = replicas.find(({ state }) => state.is === 'draining') ?? {};
  if (!pod) return undefined;
  const message = `Container ${group?.main?.name ?? ''} of Pod ${pod.metadata.name} has ended. Its others have the Pod's grace period to follow.`;
  return waiting('SidecarRunning', message, { blockers: [blocker(pod)] });
}

/**
 * Decides for a job that has not ended and is not suspended. `errors` come from edits made after it
 * began.
 */
export function decideRunning(
  context: ReplicaContext,
  status: TrainingStatusDraft,
  errors: readonly FieldError[],
): Decision<TrainingJob> {
  const { framework, object, replicas, view } = context;
  const isStarting = Object.keys(context.record.launched).length === 0;
  // A refused template fails a job only at its start, so that a later edit does not lose the work
  // done.
  const createError = isStarting && permanentCreateError(context);
  if (createError) {
    status.failed(createError);
    return status.decided({ outcome: progressing });
  }
  const isResuming = status.is('Suspended');
  status.started();
  // A Pod made before the resume is stored would be taken for one from before the suspension.
  if (isResuming) return status.decided({ outcome: progressing });
  describeProgress(context, status);

  const invalid = errors.length > 0 ? waitingForFix('InvalidSpec', errors) : undefined;
  // An invalid resize is not applied, as reverting it would not bring back the deleted Pods.
  if (invalid && !isStarting && isResized(context)) return status.decided({ outcome: invalid });

  const podGroup = reconcilePodGroup(context);
  const partial = partlyScheduled(podGroup.held, [...context.children.pods.values()]);
  // Volcano needs the replacement of a lost Pod before it can take the group out of Pending.
  const gang = partial ? { writes: podGroup.writes } : podGroup;
  const runningPods = (type: string) =>
    replicas
      .filter(({ group, state }) => group.type === type && state.is === 'running')
      .map(({ name }) => name);
  const auxiliary = combineSteps([
    gang,
    framework.reconcileAuxiliary?.({ ...context, runningPods }) ?? {},
  ]);
  const held = replicas.some(({ state }) => state.is === 'absent') ? auxiliary.held : undefined;
  if (held === gang.held && held?.state === 'waiting') status.heldByPodGroup();
  const delay = replacementDelay(context);
  const record = nextRecord(context);
  // After a resume, new Pods wait for the old ones to go, or a new rank could join one that is
  // stopping.
  const hasOldPods = isStarting && replicas.some(({ state }) => state.is === 'lost');

  function* writes() {
    yield* storeRecord(framework.kind, object, record, announcementsOf(context, record));
    yield* auxiliary.writes;
    if (!delay) yield* removeFailedPods(context);
    // A Pod leaves the record before it is deleted, or a scale-up would count it as lost.
    if (sameJson(record.launched, context.record.launched)) yield* removeSurplus(context);
    if (!held && !hasOldPods) yield* creations(context, { delayed: Boolean(delay) });
  }

  // Waits are tried in order, from the one nearest the root cause.
  const needed = replicas.flatMap(({ pod, state }) =>
    pod && state.is !== 'succeeded' ? [pod] : [],
  );
  const outcome =
    invalid ??
    [held, partial ?? gang.held].find(
      (one) =>
        one?.state === 'waiting' && (one === held || needed.some(({ spec }) => !spec.nodeName)),
    ) ??
    delay ??
    serviceWait(context) ??
    podTrouble(view, needed) ??
    terminationWait(needed) ??
    sidecarWait(context) ??
    progressing;
  return status.decided({ outcome, writes: writes() });
}
