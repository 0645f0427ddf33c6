// A Pod's containers as its kubelet knows them, and the status that it reports.
import type { Status } from '../model/objects.js';

interface Exit {
  readonly exitCode: number;
  readonly reason: string;
  readonly startedAt?: string;
  readonly finishedAt: string;
}

export interface ContainerState {
  readonly name: string;
  readonly image?: string;
  /** At most one of these three is set. */
  waiting?: string;
  startedAt?: string;
  exit?: Exit;
  lastExit?: Exit;
  restartCount: number;
  isReady: boolean;
}

export interface PodState {
  readonly containers: readonly ContainerState[];
  hasSandbox: boolean;
  /** Set once no container will run again. */
  hasEnded: boolean;
  /** Raised by a reboot, which cancels the steps that were to come. */
  boot: number;
}

export function endContainer(
  container: ContainerState,
  exitCode: number,
  finishedAt: string,
  reason = exitCode ? 'Error' : 'Completed',
): void {
  container.exit ??= { exitCode, reason, startedAt: container.startedAt, finishedAt };
  Object.assign(container, { waiting: undefined, startedAt: undefined, isReady: false });
}

export function backOff(container: ContainerState): void {
  const lastExit = container.exit;
  Object.assign(container, { waiting: 'CrashLoopBackOff', exit: undefined, lastExit });
}

export function startContainer(container: ContainerState, startedAt: string): void {
  const lastExit = container.exit ?? container.lastExit;
  if (lastExit) container.restartCount++;
  Object.assign(container, { waiting: undefined, exit: undefined, startedAt, lastExit });
}

function phaseOf({ containers, hasEnded }: PodState): string {
  if (hasEnded) return containers.some(({ exit }) => exit?.exitCode) ? 'Failed' : 'Succeeded';
  return containers.some(({ waiting, lastExit }) => waiting && !lastExit) ? 'Pending' : 'Running';
}

export function statusOf(pod: PodState, before: Status | undefined, now: string) {
  const condition = (type: string, isTrue: boolean) => {
    const status = isTrue ? 'True' : 'False';
    const same = before?.conditions?.find((one) => one.type === type && one.status === status);
    return { type, status, lastTransitionTime: same?.lastTransitionTime ?? now };
  };
  const containerStatuses = pod.containers.map((container) => {
    const { name, image, waiting, startedAt, exit, lastExit, restartCount, isReady } = container;
    const state = exit
      ? { terminated: exit }
      : waiting
        ? { waiting: { reason: waiting } }
        : { running: { startedAt } };
    const lastState = lastExit && { terminated: lastExit };
    return { name, image, state, lastState, restartCount, ready: isReady };
  });
  const conditions = [
    condition('PodReadyToStartContainers', pod.hasSandbox),
    condition(
      'Ready',
      pod.containers.every(({ isReady }) => isReady),
    ),
  ];
  return { phase: phaseOf(pod), conditions, containerStatuses, podIP: '192.0.2.2' };
}
