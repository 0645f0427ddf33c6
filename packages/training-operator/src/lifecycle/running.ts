import type { TrainingJob } from '@headway-k8s/api';
import {
  blocker,
  describeFieldErrors,
  podTrouble,
  progressing,
  sameJson,
  waiting,
} from '@headway-k8s/core';
import type { Decision, FieldError, Outcome } from '@headway-k8s/core';
import { combineSteps } from '@headway-k8s/jobs';
import type { Pass } from '../replicas/context.js';
import { newsOf, nextRecord } from '../replicas/next-record.js';
import {
  creations,
  departureWait,
  removeSpent,
  removeSurplus,
  replacementDelay,
  whyHopeless,
} from '../replicas/reconcile.js';
import { store } from '../replicas/record.js';
import { accountOf, isActive } from '../replicas/replica-state.js';
import { keepGang } from './auxiliary.js';
import type { TrainingStatusDraft } from './status.js';

function describeProgress({ framework, job, slots }: Pass, status: TrainingStatusDraft): void {
  const replaced = slots.find(({ failure }) => failure === 'new' || failure === 'counted');
  const leads = slots.some(
    (slot) => slot.group.type === framework.success(job).type && isActive(slot),
  );
  const isBack = !status.is('Restarting') || slots.every(({ state }) => state.is !== 'pending');
  if (replaced) status.restarting(accountOf(replaced));
  else if (leads && isBack) status.running();
}

function isResized({ job, record: { launched } }: Pass): boolean {
  const types = [...Object.keys(launched), ...job.groups.map(({ type }) => type)];
  return types.some((type) => job.count(type) !== (launched[type] ?? 0));
}

function sidecarWait({ slots }: Pass): Outcome | undefined {
  const { pod, group } = slots.find(({ state }) => state.is === 'draining') ?? {};
  if (!pod) return undefined;
  const message = `Container ${group?.main?.name ?? ''} of Pod ${pod.metadata.name} has ended. Its others have the Pod's grace period to follow.`;
  return waiting('SidecarRunning', message, { blockers: [blocker(pod)] });
}

/** A job that has not ended and is not suspended. `errors` crept into its spec after it began. */
export function decideRunning(
  pass: Pass,
  status: TrainingStatusDraft,
  errors: readonly FieldError[],
): Decision<TrainingJob> {
  const { framework, object, slots, view } = pass;
  const isStarting = Object.keys(pass.record.launched).length === 0;
  // Once a job has all its Pods, a bad edit of a template is not worth the work done so far.
  const hopeless = isStarting && whyHopeless(pass);
  if (hopeless) {
    status.failed(hopeless);
    return status.decided({ outcome: progressing });
  }
  const isResuming = status.is('Suspended');
  status.started();
  // A Pod made before the resume is stored would be taken for one from before the suspension.
  if (isResuming) return status.decided({ outcome: progressing });
  describeProgress(pass, status);

  const invalid =
    errors.length > 0 ? waiting('InvalidSpec', describeFieldErrors(errors)) : undefined;
  // Taking the edit back would not bring back the Pods that it had cost.
  if (invalid && !isStarting && isResized(pass)) return status.decided({ outcome: invalid });

  const gang = keepGang(pass);
  const runningPods = (type: string) =>
    slots
      .filter(({ group, state }) => group.type === type && state.is === 'running')
      .map(({ name }) => name);
  const companions = combineSteps([gang, framework.companions?.({ ...pass, runningPods }) ?? {}]);
  const held = slots.some(({ state }) => state.is === 'absent') ? companions.held : undefined;
  if (held === gang.held && held?.state === 'waiting') status.heldByPodGroup();
  const delay = replacementDelay(pass);
  const record = nextRecord(pass);
  // After a resume, a new rank could otherwise meet one that is about to stop.
  const hasOldPods = isStarting && slots.some(({ state }) => state.is === 'lost');

  function* writes() {
    yield* store(framework.kind, object, record, newsOf(pass, record));
    yield* companions.writes;
    if (!delay) yield* removeSpent(pass);
    // The job forgets a Pod before it deletes it, or a scale-up would count it as lost.
    if (sameJson(record.launched, pass.record.launched)) yield* removeSurplus(pass);
    if (!held && !hasOldPods) yield* creations(pass, { delayed: Boolean(delay) });
  }

  // The nearer a wait is to the root cause, the earlier it comes.
  const needed = slots.flatMap(({ pod, state }) => (pod && state.is !== 'succeeded' ? [pod] : []));
  const outcome =
    invalid ??
    [held, gang.held].find(
      (one) =>
        one?.state === 'waiting' && (one === held || needed.some(({ spec }) => !spec.nodeName)),
    ) ??
    delay ??
    podTrouble(view, needed) ??
    departureWait(needed) ??
    sidecarWait(pass) ??
    progressing;
  return status.decided({ outcome, writes: writes() });
}
