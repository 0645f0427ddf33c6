// Why a Pod that has a Node has not started. Its status says only `ContainerCreating`, so the cause
// is in its Events.
import type { Pod } from '../../objects/built-in-kinds.js';
import { findCondition } from '../../objects/conditions.js';
import { timeOf, timestamp } from '../../objects/object.js';
import { waitingCause } from './exit-cause.js';
import { awaitedInitContainer, containerStatusesOf } from './pod-status.js';
import { detailed, type Reader, type Trouble } from './trouble.js';
import { lastPull, warningsAbout } from './warnings.js';

const VOLUME_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedMapVolume'];
const SANDBOX_FAILURES = ['FailedCreatePodSandBox', 'NetworkNotReady'];
/** The start of a kubelet's summary Event, which names missing volumes but not the cause. */
const MOUNT_SUMMARY = 'Unable to attach or mount volumes';
/** A kubelet may send an Event this long before the status that goes with it. */
const STATUS_DELAY_MS = 60_000;

/**
 * Whether a Pod is being set up again after a reboot. It stays Running meanwhile, with its
 * containers `terminated`.
 */
export function awaitsNewSandbox({ spec, status }: Pod): boolean {
  return (
    status?.phase === 'Running' &&
    spec.restartPolicy !== 'Never' &&
    findCondition(status.conditions, 'PodReadyToStartContainers')?.status === 'False' &&
    (status.containerStatuses ?? []).some(({ state }) => state?.terminated?.exitCode)
  );
}

/** Events outlive their causes, so only those of the present set-up count. */
function setUpTrouble(view: Reader, pod: Pod, pulledAt: number): Trouble | undefined {
  const { conditions, initContainerStatuses = [] } = pod.status ?? {};
  const sandbox = findCondition(conditions, 'PodReadyToStartContainers');
  const isSetUp = sandbox
    ? sandbox.status === 'True'
    : initContainerStatuses.some(({ state }) => state?.running ?? state?.terminated);
  if (isSetUp) return undefined;
  // A kubelet reports the sandbox only after the pull, but pulls only once the Pod is set up.
  const after = Math.max(pulledAt, timeOf(sandbox?.lastTransitionTime) - STATUS_DELAY_MS);
  const failures = warningsAbout(view, pod).filter(
    ({ reason, seenAt }) =>
      seenAt > after && (VOLUME_FAILURES.includes(reason) || SANDBOX_FAILURES.includes(reason)),
  );
  const failure = failures.find(({ message }) => !message.startsWith(MOUNT_SUMMARY)) ?? failures[0];
  if (!failure) return undefined;
  return {
    reason: VOLUME_FAILURES.includes(failure.reason) ? 'VolumeMountFailed' : 'PodSandboxFailed',
    account: detailed("has not started, and its Node's last warning was", failure.message),
  };
}

export function startingTrouble(view: Reader, pod: Pod): Trouble {
  const pull = lastPull(view, pod);
  const failure = setUpTrouble(view, pod, pull?.seenAt ?? -Infinity);
  if (failure) return failure;

  const reason = 'PodStarting';
  const init = awaitedInitContainer(pod);
  if (init) return { reason, account: `waits for its init container ${init.name}` };
  const starting = `is still starting on Node ${pod.spec.nodeName ?? ''}`;
  const unstarted = containerStatusesOf(pod).filter(({ state }) => state?.waiting);
  const pulling = unstarted.find(({ name }) => name === pull?.container);
  if (pull && pulling) {
    const account = `${starting}, which began to pull ${pulling.image} at ${timestamp(pull.seenAt)}`;
    return { reason, account };
  }
  const [held] = unstarted.slice(-1).map(waitingCause);
  return { reason, account: detailed(starting, held?.message ?? held?.reason) };
}
