// Recognises a job that is making progress although it has a wait.
import type { Wait } from '../../decision/outcome.js';
import type { View } from '../../decision/view.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import { isMainOf, type IsMain, type JobControls } from '../pods/job-controls.js';
import { containerStatusesOf, hasEnded } from '../pods/pod-status.js';
import { podTrouble } from '../pods/pod-trouble.js';
import { podsNamedBy } from './evidence.js';
import type { Evidence, StallRecord } from './record.js';

/**
 * The least step by which a stall's start moves, so that a stream of successes costs few writes.
 */
const MIN_STEP_MS = 5000;
/** A Pod made this soon after a stall began is part of that stall. */
const SAME_STALL_MS = 60_000;
/** A Pod that a new leader creates this soon still counts as made while no leader watched. */
const LOOK_MS = 10_000;

function withoutSidecars(pod: Pod, isMain: IsMain): Pod {
  const { spec, status = {} } = pod;
  const mainOf = <Named extends { readonly name: string }>(all: readonly Named[] = []) =>
    all.filter(({ name }) => isMain(name, pod));
  const containerStatuses = mainOf(status.containerStatuses);
  if (!containerStatuses.some(({ state }) => state?.running)) return pod;
  const initContainerStatuses = mainOf(status.initContainerStatuses);
  // An unready sidecar makes the whole Pod unready.
  const isDueToSidecar = containerStatusesOf(pod).some(
    ({ name, ready }) => !ready && !isMain(name, pod),
  );
  const conditions = isDueToSidecar ? [] : status.conditions;
  return {
    ...pod,
    spec: { ...spec, containers: mainOf(spec.containers) },
    status: { ...status, conditions, containerStatuses, initContainerStatuses },
  };
}

/** Whether the evidence is of a failure that stops the job's work, and not of a sidecar's. */
export function stopsWork({ podUid, container }: Evidence, controls: JobControls): boolean {
  const pod = controls.pods().find(({ metadata }) => metadata.uid === podUid);
  if (!pod || !container || hasEnded(pod)) return true;
  return isMainOf(controls)(container, pod);
}

/** Pods that all keep crashing take turns at being ready, which is no sign of work. */
function areAllCrashing(controls: JobControls, view: View): boolean {
  const live = controls.pods().filter((pod) => !hasEnded(pod));
  const crashes = (pod: Pod) => {
    const trouble = podTrouble(view, [withoutSidecars(pod, isMainOf(controls))]);
    return trouble?.state === 'waiting' && trouble.reason === 'CrashLoop';
  };
  return live.length > 0 && live.every(crashes);
}

export function isTolerated({ reason }: Wait, controls: JobControls, view: View): boolean {
  if (controls.tolerates?.(reason))
    return reason !== 'CrashLoop' || !areAllCrashing(controls, view);
  if (reason !== 'CrashLoop' && reason !== 'PodNotReady') return false;
  const pods = controls.pods();
  const mains = pods.map((pod) => withoutSidecars(pod, isMainOf(controls)));
  // Require trouble among the job's own Pods, since the wait may be about a cluster that it
  // borrows.
  return podTrouble(view, pods) !== undefined && podTrouble(view, mains) === undefined;
}

export function lastSuccess(controls: JobControls, view: View): number {
  return (controls.attempt ? [] : controls.pods())
    .flatMap(({ status }) => (status?.phase === 'Succeeded' && status.containerStatuses) || [])
    .map(({ state }) => Date.parse(state?.terminated?.finishedAt ?? '') || 0)
    .reduce((last, at) => (at > last && view.reached(at) ? at : last), 0);
}

/** Restarts the stall's clock whenever a Pod succeeds. */
export function sinceLastSuccess(record: StallRecord, controls: JobControls, view: View) {
  const { stall, spent, countedTo = 0 } = record;
  if (!stall && !spent) return record;
  const at = lastSuccess(controls, view);
  if (stall && at >= stall.since + MIN_STEP_MS) return restarted(record, at);
  return spent && at > countedTo ? { ...record, spent: {} } : record;
}

/**
 * Restarts the stall's clock if its Pods were made while no leader watched, since the job may have
 * been healthy until then.
 */
export function sinceUnseenPods(
  record: StallRecord,
  wait: Wait | undefined,
  pods: readonly Pod[],
  watchedSince: number,
): StallRecord {
  const { stall } = record;
  if (!wait || !stall) return record;
  const made = podsNamedBy(wait, pods).map((pod) => Date.parse(pod.metadata.creationTimestamp));
  const first = Math.min(...made);
  if (made.length === 0 || !(first > (stall.seenTo ?? stall.since) + SAME_STALL_MS)) return record;
  if (first <= watchedSince + LOOK_MS) return restarted(record, first);
  return { ...record, stall: { ...stall, seenTo: first } };
}

function restarted(record: StallRecord, since: number): StallRecord {
  const stall = record.stall && { ...record.stall, since, reported: undefined, seenTo: undefined };
  return { ...record, stall, spent: undefined };
}
