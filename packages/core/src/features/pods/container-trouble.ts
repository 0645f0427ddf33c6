// What is wrong with the containers of a Pod that has a Node.
import { formatDuration } from '../../input/duration.js';
import type { Container, ContainerStatus, Pod } from '../../objects/built-in-kinds.js';
import { findCondition } from '../../objects/conditions.js';
import { timeOf, timestamp } from '../../objects/object.js';
import { describeExit, probeFailure, waitingCause, type Exit } from './exit-cause.js';
import { isNativeSidecar, isPodReady } from './pod-status.js';
import { detailed, type Reader, type Trouble } from './trouble.js';
import { lastPull, warningsAbout } from './warnings.js';

const IMAGE_ERROR = /Image|^RegistryUnavailable$|^SignatureValidationFailed$/;
const STARTING = ['ContainerCreating', 'PodInitializing'];
/** A restarted container counts as crashing for this long, or each brief run would end the wait. */
const MIN_RECOVERY_MS = 10_000;
/** A run of this length ends a crash loop. A kubelet resets its backoff after the same time. */
const LONG_RUN_MS = 600_000;
/** How long a container may be unready before that is a wait. */
const READINESS_GRACE_MS = 60_000;
/** How long a kubelet gets to restart a container that has failed, or to end its Pod. */
const FAILURE_GRACE_MS = 10_000;
/** A retried pull that has not failed for this long is getting somewhere. */
const QUICK_FAILURE_MS = 60_000;

/** A container that runs again has recovered once it has run twice as long as it did last time. */
function crashState(view: Reader, { state = {}, lastState, restartCount }: ContainerStatus) {
  if (state.waiting) return state.waiting.reason === 'CrashLoopBackOff' ? 'crashing' : undefined;
  if (state.terminated)
    return state.terminated.exitCode && restartCount > 0 ? 'crashing' : undefined;
  const last = lastState?.terminated;
  if (restartCount < 2 || !last?.exitCode) return undefined;
  const startedAt = timeOf(state.running?.startedAt);
  if (!view.reached(startedAt + MIN_RECOVERY_MS)) return 'crashing';
  const lastRunMs = timeOf(last.finishedAt) - timeOf(last.startedAt);
  return lastRunMs >= LONG_RUN_MS || view.reached(startedAt + 2 * lastRunMs)
    ? undefined
    : 'restarted';
}

/** As in ` (7 restarts, and a last run of 20s)`. */
function describeRestarts(restartCount: number, exit: Exit | undefined): string {
  if (restartCount < 2) return '';
  const startedAt = timeOf(exit?.startedAt);
  const lastRunMs = startedAt > 0 ? timeOf(exit?.finishedAt) - startedAt : 0;
  const lastRun = lastRunMs > 0 ? `, and a last run of ${formatDuration(lastRunMs)}` : '';
  return ` (${restartCount} restarts${lastRun})`;
}

/** A kubelet goes on showing a failed pull for the whole of the next one. */
function pullTrouble(view: Reader, pod: Pod, container: string, account: string): Trouble {
  const pull = lastPull(view, pod);
  const failure = warningsAbout(view, pod).find((one) => one.container === container);
  if (pull?.container !== container || !failure || pull.seenAt <= failure.seenAt)
    return { reason: 'ImagePullFailed', account };
  if (!view.reached(pull.seenAt + QUICK_FAILURE_MS))
    return { reason: 'ImagePullFailed', account, mayBeOver: true };
  const again = `has been pulling its image again since ${timestamp(pull.seenAt)}`;
  return { reason: 'PodStarting', account: `${again}. Until then it showed: ${account}` };
}

/** A trouble that the kubelet names in a container's status. */
export function containerTrouble(
  view: Reader,
  pod: Pod,
  container: ContainerStatus,
): Trouble | undefined {
  const { name, image, state, lastState, restartCount } = container;
  const crash = crashState(view, container);
  if (crash) {
    const exit = state?.terminated ?? lastState?.terminated;
    const how = exit ? `, last with ${describeExit(view, pod, name, exit)}` : '';
    const account = `has a container, ${name}, that keeps failing${describeRestarts(restartCount, exit)}${how}`;
    return { reason: 'CrashLoop', account, mayBeOver: crash === 'restarted' };
  }
  const { reason, message } = waitingCause(container);
  if (!reason || STARTING.includes(reason)) return undefined;
  const pull = detailed(`cannot pull ${image} (${reason})`, message);
  if (reason === 'InvalidImageName') return { reason, account: pull };
  if (IMAGE_ERROR.test(reason)) return pullTrouble(view, pod, name, pull);
  return {
    reason: 'ContainerConfigError',
    account: detailed(`cannot start container ${name} (${reason})`, message),
  };
}

function isWorking({ state, ready }: ContainerStatus): boolean {
  if (state?.waiting) return false;
  return state?.terminated
    ? state.terminated.exitCode === 0
    : state?.running !== undefined && ready;
}

function describeUnready(view: Reader, pod: Pod, { name, state = {} }: ContainerStatus): string {
  const { running, terminated, waiting } = state;
  if (terminated) return `has ended with ${describeExit(view, pod, name, terminated)}`;
  if (!running) return detailed('does not run', waiting?.reason);
  const probe = probeFailure(view, pod, name, ['Readiness', 'Startup'], timeOf(running.startedAt));
  return detailed('is not ready', probe?.message);
}

/** The first container that is not shown to work. One that has no status is not. */
function unreadyContainer(pod: Pod): ContainerStatus | undefined {
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const failed = containerStatuses.find(({ state }) => state?.terminated?.exitCode);
  const unready = failed ?? containerStatuses.find((one) => !isWorking(one));
  if (unready) return unready;
  const isUnreported = ({ name }: Container) => !containerStatuses.some((one) => one.name === name);
  const { name } = (!isPodReady(pod) && pod.spec.containers.find(isUnreported)) || {};
  if (name) return { name, image: '', imageID: '', ready: false, restartCount: 0 };
  // A kubelet stops the sidecars once the other containers have finished.
  return containerStatuses.some(({ state }) => state?.running)
    ? initContainerStatuses.find((one) => isNativeSidecar(pod, one.name) && !isWorking(one))
    : undefined;
}

/**
 * Any other state in which a Pod is not shown to work. So a state that we have never seen is a wait
 * too.
 */
export function unreadyTrouble(view: Reader, pod: Pod): Trouble | undefined {
  const { conditions, containerStatuses = [] } = pod.status ?? {};
  const ready = findCondition(conditions, 'Ready');
  const unready = unreadyContainer(pod);
  // A Pod is never Ready once a container has finished.
  const hasFinishedOne = containerStatuses.some(({ state }) => state?.terminated);
  if (!unready && (!ready || ready.status === 'True' || hasFinishedOne)) return undefined;

  // A Pod is unready from its creation, so the grace starts no earlier than its containers do.
  const starts = (unready ? [unready] : containerStatuses).map(({ restartCount, state }) =>
    restartCount > 0 ? 0 : timeOf(state?.running?.startedAt),
  );
  const since = Math.max(
    timeOf(pod.metadata.creationTimestamp),
    timeOf(ready?.lastTransitionTime),
    ...starts,
  );
  const failedAt = timeOf(unready?.state?.terminated?.finishedAt) || Infinity;
  if (!view.reached(Math.min(since + READINESS_GRACE_MS, failedAt + FAILURE_GRACE_MS)))
    return undefined;
  const account = unready
    ? `runs, but its container ${unready.name} ${describeUnready(view, pod, unready)}`
    : detailed('runs, but is not ready, so Services leave it out', ready?.message ?? ready?.reason);
  return { reason: 'PodNotReady', account };
}
