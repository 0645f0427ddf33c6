// An action deletes a job's Pods, and their logs with them. So the Pod at fault is stopped instead,
// and taken from its controller. It goes when the job does.
import { blocker, waiting } from '../../decision/outcome.js';
import { patch, remove, type Decision, type Write } from '../../decision/plan.js';
import type { View } from '../../decision/view.js';
import { Job, Pod } from '../../objects/built-in-kinds.js';
import { isControlledBy, isDeleting, timestamp, type KubeObject } from '../../objects/object.js';
import { containerStatusesOf, gracePeriodMs, hasEnded } from '../pods/pod-status.js';
import { podTrouble } from '../pods/pod-trouble.js';
import { MIN_DEADLINE_SECONDS } from '../pods/stop-pod.js';
import type { JobContext } from './context.js';
import type { Remedy } from './policy.js';

type Plan = Decision<KubeObject>;

/** The label of a kept Pod. Its value is the job's UID. */
export const KEPT_FOR = 'stall.headway.dev/kept-for';
const KEPT_AT = 'stall.headway.dev/kept-at';
/** The Job controller would adopt a Pod that has these. */
const JOB_SELECTOR_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];
/** How long an action may be put off by a Pod that cannot be patched. */
const MAX_KEEPING_MS = 60_000;
/** How long past its grace period a kept Pod may run, before it is deleted after all. */
const MAX_OVERRUN_MS = 60_000;

export const isKeptPod = ({ metadata }: Pod): boolean => metadata.labels?.[KEPT_FOR] !== undefined;

const hasFixedName = ({ metadata }: Pod) => !metadata.generateName;

export function canBeKept(pod: Pod, action: Remedy): boolean {
  const hasLog = containerStatusesOf(pod).some(
    ({ state, lastState }) =>
      state?.running ?? (state?.terminated ?? lastState?.terminated)?.exitCode,
  );
  // A retry needs a fixed name for the Pod's replacement.
  return hasLog && !isDeleting(pod) && !(action === 'Retry' && hasFixedName(pod));
}

export function keptPodsOf({ job, controls: { podKinds = [Pod] }, view }: JobContext): Pod[] {
  const { namespace, uid } = job.metadata;
  return podKinds.flatMap((kind) => view.list(kind, { namespace, labels: { [KEPT_FOR]: uid } }));
}

function keep(pod: Pod, { job, view }: JobContext): Write {
  const { apiVersion, kind } = job;
  const { name, uid } = job.metadata;
  return patch(Pod, pod, ({ metadata, spec }) => {
    metadata.ownerReferences = [{ apiVersion, kind, name, uid }];
    metadata.annotations = { ...metadata.annotations, [KEPT_AT]: timestamp(view.now()) };
    metadata.labels = { ...metadata.labels, [KEPT_FOR]: uid };
    for (const key of JOB_SELECTOR_LABELS) Reflect.deleteProperty(metadata.labels, key);
    if (!hasEnded(pod)) spec.activeDeadlineSeconds = MIN_DEADLINE_SECONDS;
  });
}

/** The Pod that the last action chose, while it has yet to be kept. */
function podToKeep({ record: { action }, controls, view }: JobContext): Pod | undefined {
  if (!action?.keeps || action.resumed) return undefined;
  const pod = controls.pods().find(({ metadata }) => metadata.uid === action.keeps);
  return pod && !isDeleting(pod) && !view.reached(action.at + MAX_KEEPING_MS) ? pod : undefined;
}

/** The write that must come before an action, if another controller would delete the Pod. */
export function keepBeforeAction(context: JobContext): Write | undefined {
  const { job } = context;
  const pod = podToKeep(context);
  const isDeletedByUs = pod && isControlledBy(pod, job) && job.kind !== Job.kind;
  return pod && !isDeletedByUs ? keep(pod, context) : undefined;
}

/**
 * Keeps the Pod where the job's own controller would delete it. Any sooner, that controller would
 * count it as lost.
 */
export function keepInsteadOfDeleting(context: JobContext, plan: Plan): Plan {
  const pod = podToKeep(context);
  if (!pod) return plan;
  function* writes(kept: Pod) {
    for (const write of plan.writes ?? []) {
      const isItsDeletion =
        write.verb === 'delete' && write.target.metadata.uid === kept.metadata.uid;
      yield isItsDeletion ? keep(kept, context) : write;
    }
  }
  return { ...plan, writes: writes(pod) };
}

function isOverdue(pod: Pod, view: View): boolean {
  const keptAt = Date.parse(pod.metadata.annotations?.[KEPT_AT] ?? '') || 0;
  return !hasEnded(pod) && view.reached(keptAt + gracePeriodMs(pod) + MAX_OVERRUN_MS);
}

/** The deletions of kept Pods that do not stop, or whose names the job needs again. */
export function dropKeptPods(
  { controls, record, view }: JobContext,
  kept: readonly Pod[],
): Write[] {
  const needsNames = controls.phase === 'running' && !record.action?.pending;
  return kept
    .filter((pod) => (needsNames && hasFixedName(pod)) || isOverdue(pod, view))
    .map((pod) => remove(Pod, pod));
}

/**
 * Holds back a job's new children while a kept Pod runs or has a name that they need. A new rank
 * could otherwise join the one that is stopping.
 */
export function awaitKeptPods(
  { controls, view }: JobContext,
  kept: readonly Pod[],
  own: Plan,
): Plan {
  const stuck = podTrouble(view, kept.filter(isDeleting));
  if (controls.phase !== 'running') return stuck ? { ...own, outcome: stuck } : own;
  const pod = kept.find((one) => !hasEnded(one) || hasFixedName(one));
  if (!pod) return own;
  function* withoutCreates() {
    for (const write of own.writes ?? []) if (write.verb !== 'create') yield write;
  }
  const message = `Pod ${pod.metadata.name}, which was kept for its log, has yet to stop.`;
  const outcome = stuck ?? waiting('KeptPodStopping', message, { blockers: [blocker(pod)] });
  return { ...own, outcome, writes: withoutCreates() };
}
