// What is wrong with the containers of a Pod that has a Node.
import type { ContainerStatus, Pod } from '../../objects/built-in-kinds.js';
import { findCondition } from '../../objects/conditions.js';
import { describeExit, probeFailure, waitingCause } from './exit-cause.js';
import { detailed, type Reader, type Trouble } from './trouble.js';

const IMAGE_ERROR = /Image|^RegistryUnavailable$|^SignatureValidationFailed$/;
const STARTING = ['ContainerCreating', 'PodInitializing'];
/** A restarted container counts as crashing for this long, or each brief run would end the wait. */
const MIN_RECOVERY_MS = 10_000;
/** A run of this length ends a crash loop. A kubelet resets its backoff after the same time. */
const LONG_RUN_MS = 600_000;
/** How long a container may be unready before that is a wait. */
const READINESS_GRACE_MS = 60_000;

const timeOf = (text: string | undefined): number => Date.parse(text ?? '') || 0;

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

/** A trouble that the kubelet names in a container's status. */
export function containerTrouble(
  view: Reader,
  pod: Pod,
  container: ContainerStatus,
): Trouble | undefined {
  const { name, image, state, lastState } = container;
  const crash = crashState(view, container);
  if (crash) {
    const exit = state?.terminated ?? lastState?.terminated;
    const how = exit ? `, last with ${describeExit(view, pod, name, exit)}` : '';
    const account = `has a container, ${name}, that keeps failing${how}`;
    return { reason: 'CrashLoop', account, mayBeOver: crash === 'restarted' };
  }
  const { reason, message } = waitingCause(container);
  if (!reason || STARTING.includes(reason)) return undefined;
  const pull = detailed(`cannot pull ${image} (${reason})`, message);
  if (reason === 'InvalidImageName') return { reason, account: pull };
  if (IMAGE_ERROR.test(reason)) return { reason: 'ImagePullFailed', account: pull };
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

/**
 * Any other state in which a Pod's containers are not shown to work. So a state that we have never
 * seen is a wait too.
 */
export function unreadyTrouble(view: Reader, pod: Pod): Trouble | undefined {
  const { conditions, containerStatuses = [] } = pod.status ?? {};
  const unready = containerStatuses.find((one) => !isWorking(one));
  if (!unready) return undefined;

  // A Pod is unready from its creation, so the grace starts no earlier than the container does.
  const ready = findCondition(conditions, 'Ready');
  const since = Math.max(
    timeOf(pod.metadata.creationTimestamp),
    timeOf(ready?.lastTransitionTime),
    unready.restartCount > 0 ? 0 : timeOf(unready.state?.running?.startedAt),
  );
  if (!view.reached(since + READINESS_GRACE_MS)) return undefined;
  const account = `runs, but its container ${unready.name} ${describeUnready(view, pod, unready)}`;
  return { reason: 'PodNotReady', account };
}
