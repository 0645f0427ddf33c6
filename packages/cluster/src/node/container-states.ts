import { randomBytes } from 'node:crypto';
import { timestamp, type Container, type ContainerStatus, type Pod } from '@headway-k8s/core';
import type { Exit } from './runtime.js';

type State = NonNullable<ContainerStatus['state']>;

const UNKNOWN = { exitCode: 137, reason: 'ContainerStatusUnknown' };
const NEVER_SEEN_TO_END = {
  ...UNKNOWN,
  message: 'The container could not be located when the pod was terminated',
};
const USED_TO_RUN = {
  ...UNKNOWN,
  message:
    'The container could not be located when the pod was deleted.  The container used to be Running',
};
/** What containerd says of a container that was running when its Node went down. */
const LOST_IN_REBOOT = { exitCode: 255, reason: 'Unknown' };

/** A container's state and the one before it, as a kubelet reports them. */
export class ContainerStates {
  state: State;
  private lastState: State = {};
  private runs = 0;
  private containerID?: string;

  constructor(
    private readonly container: Container,
    { spec, status }: Pod,
  ) {
    const reason = spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating';
    this.state = { waiting: { reason } };

    // After a Node reboots, continue from the status that it reported before.
    const earlier = [
      ...(status?.initContainerStatuses ?? []),
      ...(status?.containerStatuses ?? []),
    ].find(({ name }) => name === container.name);
    if (!earlier?.containerID) return;
    const { state = {}, lastState = {} } = earlier;
    this.runs = earlier.restartCount + 1;
    this.containerID = earlier.containerID;
    [this.state, this.lastState] = state.waiting ? [lastState, {}] : [state, lastState];
    if (!this.state.terminated) this.end(LOST_IN_REBOOT);
  }

  get hasRun(): boolean {
    return this.runs > 0;
  }

  status(): Omit<ContainerStatus, 'ready'> {
    const { name, image = '' } = this.container;
    const { containerID, state, lastState } = this;
    const restartCount = Math.max(this.runs - 1, 0);
    return { name, image, imageID: '', containerID, state, lastState, restartCount };
  }

  wait(reason: string, message?: string): void {
    this.enter({ waiting: { reason, message } });
  }

  begin(startedAt: number): void {
    this.runs++;
    this.containerID = `headway://${randomBytes(16).toString('hex')}`;
    this.enter({ running: { startedAt: timestamp(startedAt) } });
  }

  end({ exitCode, reason, message }: Exit): void {
    this.enter({
      terminated: {
        exitCode,
        reason: reason ?? (exitCode === 0 ? 'Completed' : 'Error'),
        message,
        startedAt: this.state.running?.startedAt,
        finishedAt: timestamp(Date.now()),
        containerID: this.containerID,
      },
    });
  }

  /** A kubelet removes an evicted container before it has read its exit, and counts a restart. */
  endWithUnknownStatus(): void {
    this.runs++;
    this.state = { terminated: NEVER_SEEN_TO_END };
    this.lastState = { terminated: USED_TO_RUN };
  }

  /** Marks the container terminated, because no container is `waiting` in a Pod that has ended. */
  markTerminated(): void {
    if (this.state.terminated) return;
    this.state = { terminated: this.lastState.terminated ?? NEVER_SEEN_TO_END };
    this.lastState = {};
  }

  private enter(state: State): void {
    if (this.state.terminated) this.lastState = this.state;
    this.state = state;
  }
}
