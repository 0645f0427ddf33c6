import { randomBytes } from 'node:crypto';
import { timestamp, type Container, type ContainerStatus } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { ContainerLog } from './container-log.js';
import { environmentOf } from './environment.js';
import {
  CannotStart,
  type Exit,
  type Health,
  type PodContext,
  type Role,
  type RunningContainer,
  type Sandbox,
} from './runtime.js';
import type { Wakeups } from './timers.js';

type State = NonNullable<ContainerStatus['state']>;

export const RETRY_MS = 5000;
const FIRST_BACKOFF_SECONDS = 10;
const LONGEST_BACKOFF_SECONDS = 300;
const BACKOFF_FORGOTTEN_AFTER_MS = 600_000;
const DOWN: Health = { started: false, ready: false };
const NEVER_SEEN_TO_END = {
  exitCode: 137,
  reason: 'ContainerStatusUnknown',
  message: 'The container could not be located when the pod was terminated',
};

/** A kubelet restarts at once the first time, and then after 10 s, 20 s and so on. */
export function backoffSeconds(earlierCrashes: number): number {
  if (earlierCrashes === 0) return 0;
  return Math.min(FIRST_BACKOFF_SECONDS * 2 ** (earlierCrashes - 1), LONGEST_BACKOFF_SECONDS);
}

export interface ContainerHome {
  readonly context: PodContext;
  readonly sandbox: Sandbox;
  /** Woken by whatever might let a waiting container start. */
  readonly wakeups: Wakeups;
  readonly onChange: () => void;
}

/** One container through all of its runs. */
export class ContainerLife {
  /** Of the current or latest run, and of the one before it. */
  log?: ContainerLog;
  previousLog?: ContainerLog;

  private state: State;
  private lastState: State = {};
  private health = DOWN;
  private runs = 0;
  private containerID?: string;
  private running?: RunningContainer;
  private stopGrace?: number;

  constructor(
    private readonly container: Container,
    readonly role: Role,
    private readonly home: ContainerHome,
  ) {
    const { spec, status } = home.context.pod;
    const reason = spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating';
    this.state = { waiting: { reason } };

    // A Node that was lost and has come back finds what it reported before.
    const reported = [
      ...(status?.initContainerStatuses ?? []),
      ...(status?.containerStatuses ?? []),
    ];
    const earlier = reported.find(({ name }) => name === container.name);
    if (earlier?.containerID) {
      this.runs = earlier.restartCount + 1;
      this.containerID = earlier.containerID;
      this.state = { terminated: earlier.state?.terminated ?? NEVER_SEEN_TO_END };
    }
  }

  get hasStarted(): boolean {
    return this.health.started;
  }

  get hasSucceeded(): boolean {
    return this.state.terminated?.exitCode === 0;
  }

  status(): ContainerStatus {
    const { name, image = '' } = this.container;
    return {
      name,
      image,
      imageID: '',
      containerID: this.containerID,
      state: this.state,
      lastState: this.lastState,
      started: this.health.started,
      ready: this.role === 'init' ? this.hasSucceeded : this.health.ready,
      restartCount: Math.max(this.runs - 1, 0),
    };
  }

  /** Resolves once the container has ended and will not run again. */
  async live(): Promise<void> {
    let crashes = 0;
    while (!this.isStopping()) {
      const ended = this.state.terminated;
      if (ended) {
        if (!this.restartsAfter(ended.exitCode)) return;
        const ranFor = Date.parse(ended.finishedAt ?? '') - Date.parse(ended.startedAt ?? '');
        if (ranFor > BACKOFF_FORGOTTEN_AFTER_MS) crashes = 0;
        await this.backOff(backoffSeconds(crashes++));
      } else {
        await this.run();
      }
    }
  }

  stop(gracePeriodSeconds: number): void {
    if (gracePeriodSeconds >= (this.stopGrace ?? Infinity)) return;
    this.stopGrace = gracePeriodSeconds;
    this.running?.stop(gracePeriodSeconds);
    this.home.wakeups.wake();
  }

  /** Shows why the container has not started. */
  wait({ reason, message }: Pick<CannotStart, 'reason' | 'message'>): void {
    if (this.state.waiting) this.enter({ waiting: { reason, message } });
  }

  /** In a Pod that has ended, no container waits. */
  conclude(): void {
    if (this.state.terminated) return;
    this.state = { terminated: this.lastState.terminated ?? NEVER_SEEN_TO_END };
    this.lastState = {};
  }

  private isStopping(): boolean {
    return this.stopGrace !== undefined;
  }

  private restartsAfter(exitCode: number): boolean {
    const policy = this.container.restartPolicy ?? this.home.context.pod.spec.restartPolicy;
    if (policy === 'Never') return false;
    return exitCode !== 0 || (policy === 'Always' && this.role !== 'init');
  }

  private async backOff(seconds: number): Promise<void> {
    const { context, wakeups } = this.home;
    const { name, namespace = '', uid } = context.pod.metadata;
    const which = `failed container=${this.container.name} pod=${name}_${namespace}(${uid})`;
    this.lastState = this.state;
    this.previousLog = this.log;
    if (seconds === 0) {
      this.enter({ waiting: { reason: 'ContainerCreating' } });
      return;
    }

    const message = `back-off ${seconds}s restarting ${which}`;
    this.enter({ waiting: { reason: 'CrashLoopBackOff', message } });
    context.warn('BackOff', `Back-off restarting ${which}`);
    const end = Date.now() + seconds * 1000;
    await wakeups.until(() => (this.isStopping() ? 0 : end));
  }

  private async run(): Promise<void> {
    const { container, role, home } = this;
    const log = new ContainerLog();
    const retry = home.wakeups.next(Date.now() + RETRY_MS);
    let health = DOWN;
    let running: RunningContainer | undefined;
    try {
      running = await home.sandbox.start({
        container,
        role,
        log,
        env: await environmentOf(container, home.context, home.sandbox.serviceVariables?.()),
        onHealth: (reported) => {
          health = reported;
          if (!running || running !== this.running) return;
          this.health = reported;
          home.onChange();
        },
        onUnhealthy: (grace) =>
          running?.stop(grace ?? home.context.pod.spec.terminationGracePeriodSeconds ?? 30),
      });
    } catch (error) {
      const cause =
        error instanceof CannotStart
          ? error
          : new CannotStart('CreateContainerError', messageOf(error));
      this.wait(cause);
      home.context.warn(cause.event, `Error: ${cause.message}`);
      return retry;
    }

    const startedAt = timestamp(Date.now());
    this.running = running;
    this.health = health;
    this.log = log;
    this.runs++;
    this.containerID = `headway://${randomBytes(16).toString('hex')}`;
    this.enter({ running: { startedAt } });
    if (this.stopGrace !== undefined) running.stop(this.stopGrace);
    this.end(await running.exited, startedAt);
  }

  private end({ exitCode, reason, message }: Exit, startedAt: string): void {
    this.log?.end();
    this.running = undefined;
    this.health = DOWN;
    this.enter({
      terminated: {
        exitCode,
        reason: reason ?? (exitCode === 0 ? 'Completed' : 'Error'),
        message,
        startedAt,
        finishedAt: timestamp(Date.now()),
        containerID: this.containerID,
      },
    });
  }

  private enter(state: State): void {
    this.state = state;
    this.home.onChange();
  }
}
