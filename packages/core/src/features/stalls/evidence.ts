// Finds the first Pod at fault. It is recorded on the job, because the Pod will be deleted.
import type { Wait } from '../../decision/outcome.js';
import type { View } from '../../decision/view.js';
import { Pod } from '../../objects/built-in-kinds.js';
import { truncate } from '../../objects/conditions.js';
import { byName, createdAt, isDeleting, timeOf } from '../../objects/object.js';
import { exitCause, waitingCause } from '../pods/exit-cause.js';
import { isMainOf, type IsMain, type JobControls } from '../pods/job-controls.js';
import { containerStatusesOf, isNativeSidecar, isPodSteady } from '../pods/pod-status.js';
import { isPinned, isPlacedByQueue } from './placement.js';
import type { Evidence, StallRecord } from './record.js';

type Reader = Pick<View, 'list' | 'now'>;

const MESSAGE_BYTES = 1024;
/**
 * One rank's failure brings its peers down, so only a failure this much later counts as a new one.
 */
const SAME_FAILURE_MS = 60_000;

/** Every healthy Pod passes through these reasons, so they explain no failure. */
const ROUTINE = ['PodStarting', 'PodNotScheduled', 'PodNotReady'];

export const isRoutine = (reason: string | undefined): boolean => ROUTINE.includes(reason ?? '');

export const isConclusive = (evidence: Evidence | undefined): boolean =>
  evidence !== undefined && !isRoutine(evidence.reason);

/** A Pod's failed containers, the first to fail first. A sidecar's failure never hides the work's. */
function exitsOf(pod: Pod, isMain: IsMain) {
  const statuses = containerStatusesOf(pod);
  const exits = statuses
    .flatMap(({ name, state, lastState }) => {
      // Ignore a native sidecar's exit, since it is killed whenever its Pod ends.
      if (state?.terminated && isNativeSidecar(pod, name)) return [];
      const exit = state?.terminated ?? (state?.waiting ? lastState?.terminated : undefined);
      return exit?.exitCode ? [{ ...exit, name, at: timeOf(exit.finishedAt) }] : [];
    })
    .sort((a, b) => a.at - b.at);
  const ofMains = exits.filter(({ name }) => isMain(name, pod));
  if (exits.length === 0 || ofMains.length > 0) return ofMains;
  return statuses.some(({ name, state }) => state?.running && isMain(name, pod)) ? [] : exits;
}

export function evidenceOf(view: Reader, pod: Pod, isMain: IsMain, at: number): Evidence {
  const [exit] = exitsOf(pod, isMain);
  const held = containerStatusesOf(pod).find(({ state }) => state?.waiting?.message);
  const cause = exit && exitCause(view, pod, exit.name, exit);
  const { reason, message } = cause ?? (held && waitingCause(held)) ?? pod.status ?? {};
  return {
    pod: pod.metadata.name,
    podUid: pod.metadata.uid,
    node: pod.spec.nodeName,
    container: (exit ?? held)?.name,
    exitCode: exit?.exitCode,
    reason,
    message: message ? truncate(message.trim(), MESSAGE_BYTES) : undefined,
    at,
  };
}

/**
 * When a Pod failed. One that its Node refused or evicted may have no exit, so its creation time
 * stands in.
 */
export function failureTime(pod: Pod, isMain: IsMain): number | undefined {
  if (isPodSteady(pod) || isDeleting(pod)) return undefined;
  return (
    exitsOf(pod, isMain)[0]?.at ?? (pod.status?.phase === 'Failed' ? createdAt(pod) : undefined)
  );
}

/**
 * Evidence from the first Pod to fail by `until`, unless the `known` evidence already explains that
 * failure.
 */
export function newFailure(
  view: Reader,
  controls: Pick<JobControls, 'pods' | 'isMain'>,
  known: Evidence | undefined,
  until: number,
): Evidence | undefined {
  const pods = controls.pods();
  const isMain = isMainOf(controls);
  const failures = pods.flatMap((pod) => {
    const at = failureTime(pod, isMain);
    return at === undefined || at > until ? [] : [{ pod, at }];
  });
  if (failures.length === 0) return undefined;

  const isKept = pods.some(({ metadata }) => metadata.uid === known?.podUid);
  const isNew = ({ pod: { metadata }, at }: (typeof failures)[number]) => {
    if (!known) return true;
    if (metadata.uid === known.podUid) return known.exitCode === undefined && at > known.at;
    // Allow a second, since exit and creation times are rounded down to seconds.
    if (!isConclusive(known)) return at + 1000 > known.at;
    const isOfLaterTry = !isKept && Date.parse(metadata.creationTimestamp) + 1000 > known.at;
    return isOfLaterTry || at > known.at + SAME_FAILURE_MS;
  };
  const [first] = failures.filter(isNew).sort((a, b) => a.at - b.at || byName(a.pod, b.pod));
  // Record the later time. If the Node's clock is ahead, the same failure would otherwise count as
  // new again.
  return first && evidenceOf(view, first.pod, isMain, Math.max(view.now(), first.at));
}

export function podsNamedBy({ blockers = [] }: Wait, pods: readonly Pod[]): Pod[] {
  const names = blockers.filter(({ kind }) => kind === Pod.kind).map(({ name }) => name);
  return names.flatMap((name) => pods.find(({ metadata }) => metadata.name === name) ?? []);
}

/** Whether a wait may be due only to the Nodes that a retry avoids. The first cause is then kept. */
export const followsFromRetry = ({ reason }: Wait, { avoid }: StallRecord): boolean =>
  reason === 'PodUnschedulable' && avoid !== undefined;

export function stallEvidence(
  view: Reader,
  wait: Wait,
  controls: JobControls,
  record: StallRecord,
): Evidence | undefined {
  if (followsFromRetry(wait, record)) return undefined;
  const isMain = isMainOf(controls);
  const failedAt = (pod: Pod) => failureTime(pod, isMain) ?? Infinity;
  const [first] = podsNamedBy(wait, controls.pods()).sort((a, b) => failedAt(a) - failedAt(b) || 0);
  const evidence = first && evidenceOf(view, first, isMain, view.now());
  const isExplained = evidence?.reason ?? evidence?.exitCode;
  return evidence && (isExplained ? evidence : { ...evidence, reason: wait.reason });
}

/** The troubles of a Pod that another Node may not have. */
const NODE_TROUBLES: readonly string[] = [
  'ImagePullFailed',
  'VolumeMountFailed',
  'PodSandboxFailed',
  'PodStarting',
  'PodNotReady',
  'CrashLoop',
  'PodStuckTerminating',
];
/** How a registry or a kubelet says that an image, program, Secret or ConfigMap is missing on every Node. */
const MISSING_EVERYWHERE: Partial<Record<string, RegExp>> = {
  ImagePullFailed: /not found|manifest unknown|repository does not exist/,
  CrashLoop: /executable file not found/,
  VolumeMountFailed: /(secret|configmap)s? "[^"]+" not found/,
};

/**
 * The Nodes to avoid on a retry. The same trouble on several Nodes is not their fault, unless they
 * are lost.
 */
export function nodesAtFault(wait: Wait, pods: readonly Pod[]): string[] {
  const named = podsNamedBy(wait, pods);
  if (named.every((pod) => isPinned(pod.spec) && !isPlacedByQueue(pod))) return [];
  const nodes = [...new Set(named.flatMap(({ spec }) => spec.nodeName ?? []))];
  if (wait.reason === 'NodeLost') return nodes;
  const isMissing = MISSING_EVERYWHERE[wait.reason]?.test(wait.message);
  return nodes.length === 1 && NODE_TROUBLES.includes(wait.reason) && !isMissing ? nodes : [];
}
