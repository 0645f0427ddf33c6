// Why a container ended, in the words of its kubelet or runtime. Text that a container wrote may be
// private, so none of it is ever returned.
import type { View } from '../../decision/view.js';
import type { ContainerStatus, Pod } from '../../objects/built-in-kinds.js';
import { isDeleting, timeOf } from '../../objects/object.js';
import { gracePeriodMs } from './pod-status.js';
import { warningsAbout } from './warnings.js';

type Reader = Pick<View, 'list'>;
export type Exit = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

export interface ExitCause {
  readonly reason: string;
  /** Absent if the container ended by itself, or if the reason says it all. */
  readonly message?: string;
}

type ProbeType = 'Liveness' | 'Startup' | 'Readiness';
const PROBE_FIELDS = {
  Liveness: 'livenessProbe',
  Startup: 'startupProbe',
  Readiness: 'readinessProbe',
} as const;

/** The exit codes of SIGKILL and SIGTERM. */
const KILLED = [137, 143];
/** Allows for a slow kubelet between an Event and the kill that follows it. */
const KILL_DELAY_MS = 30_000;

/** The latest failure of one of these probes that a kubelet has reported since `after`. */
export function probeFailure(
  view: Reader,
  pod: Pod,
  container: string,
  types: readonly ProbeType[],
  after: number,
): Required<ExitCause> | undefined {
  const { containers, initContainers = [] } = pod.spec;
  const spec = [...containers, ...initContainers].find(({ name }) => name === container);
  for (const warning of warningsAbout(view, pod)) {
    const type = types.find((one) => warning.message.startsWith(`${one} probe `));
    const isAboutIt = warning.reason === 'Unhealthy' && warning.container === container;
    if (!type || !isAboutIt || warning.seenAt < after) continue;
    // The Event of an exec probe quotes the command's output.
    const probe = spec?.[PROBE_FIELDS[type]];
    const isQuotable = probe !== undefined && !probe.exec;
    const message = isQuotable ? warning.message : `${type} probe failed`;
    return { reason: `${type}ProbeFailed`, message };
  }
  return undefined;
}

/** Why the kubelet killed a container. Only its Events say so. */
function killCause(view: Reader, pod: Pod, container: string, exit: Exit): ExitCause | undefined {
  const after = Math.max(
    timeOf(exit.startedAt),
    timeOf(exit.finishedAt) - gracePeriodMs(pod) - KILL_DELAY_MS,
  );
  const hasHookFailed = warningsAbout(view, pod).some(
    (one) =>
      one.reason === 'FailedPostStartHook' && one.container === container && one.seenAt >= after,
  );
  return hasHookFailed
    ? { reason: 'FailedPostStartHook', message: 'Its postStart hook failed' }
    : probeFailure(view, pod, container, ['Liveness', 'Startup'], after);
}

/** The controller must use `warningEvents`. */
export function exitCause(view: Reader, pod: Pod, container: string, exit: Exit): ExitCause {
  // A Pod's own reason, such as `Evicted`, is the cause of its containers' exits.
  const { phase, reason: podReason, message: podMessage } = pod.status ?? {};
  if (phase === 'Failed' && podReason) return { reason: podReason, message: podMessage?.trim() };

  const { exitCode, reason = 'Error', message } = exit;
  // A container that never started has written nothing, so this message is the runtime's.
  if (reason === 'StartError') return { reason, message: message?.trim() };
  // A runtime gives this pair to a container that it finds dead when it starts again.
  if (reason === 'Unknown' && exitCode === 255) {
    const node = pod.spec.nodeName ?? '';
    return {
      reason: 'NodeRestarted',
      message: `Node ${node} rebooted, or its runtime lost the container`,
    };
  }
  const mayBeKubelet = reason === 'Error' && KILLED.includes(exitCode) && !isDeleting(pod);
  return (mayBeKubelet ? killCause(view, pod, container, exit) : undefined) ?? { reason };
}

/** Why a container waits. The message of a failed hook is left out, as it may quote the hook's output. */
export function waitingCause({ state }: ContainerStatus): Partial<ExitCause> {
  const { reason, message } = state?.waiting ?? {};
  return { reason, message: reason?.endsWith('HookError') ? undefined : message };
}

/** As in `exit code 143 (LivenessProbeFailed): Liveness probe failed`. */
export function describeExit(view: Reader, pod: Pod, container: string, exit: Exit): string {
  const { reason, message } = exitCause(view, pod, container, exit);
  return `exit code ${exit.exitCode} (${reason})${message ? `: ${message}` : ''}`;
}
