import type { Container, ContainerStatus } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { backoffSeconds } from './backoff.js';
import { ContainerLog } from './container-log.js';
import { ContainerStates } from './container-states.js';
import { environmentOf } from './environment.js';
import { normal, routine, warning, type RecordEvent } from './event-recorder.js';
import type { ImagePuller } from './image-puller.js';
import { verifyNonRoot } from './non-root.js';
import {
  CannotStart,
  configError,
  describePod,
  StartError,
  type Exit,
  type FatalCheck,
  type Health,
  type PodContext,
  type Role,
  type RunningContainer,
  type Sandbox,
} from './runtime.js';
import type { LiveScript } from './script.js';
import { at, type Wakeups } from './timers.js';

export const RETRY_MS = 5000;
/** A kubelet shows the error of one attempt until its next, and only then the backoff. */
const ERROR_SHOWN_MS = 2000;
const BACKOFF_FORGOTTEN_AFTER_MS = 600_000;
const DOWN: Health = { started: false, ready: false };
const OOM_KILLED: Exit = { exitCode: 137, reason: 'OOMKilled' };
const POST_START_FAILED = 'PostStartHook failed';

export interface ContainerHome {
  readonly context: PodContext;
  readonly script: LiveScript;
  readonly sandbox: Sandbox;
  readonly images: ImagePuller;
  /** Woken by whatever might let a waiting container start. */
  readonly wakeups: Wakeups;
  readonly onChange: () => void;
}

interface Run {
  readonly log: ContainerLog;
  /** Both are set once the command runs. */
  running?: RunningContainer;
  startedAt?: number;
  health: Health;
  /** Why the node is ending it. */
  killedFor?: FatalCheck | 'stop' | 'memory' | 'eviction';
}

/** One container through all of its runs. */
export class ContainerLife {
  /** Of the current or latest run, and of the one before it. */
  log?: ContainerLog;
  previousLog?: ContainerLog;

  private readonly states: ContainerStates;
  private readonly record: RecordEvent;
  private run?: Run;
  private crashes = 0;
  private stopGrace?: number;
  private cancelOom?: () => void;

  constructor(
    readonly container: Container,
    readonly role: Role,
    private readonly home: ContainerHome,
  ) {
    const { pod, record } = home.context;
    const field = role === 'main' ? 'containers' : 'initContainers';
    this.states = new ContainerStates(container, pod);
    this.record = (event) => record({ ...event, fieldPath: `spec.${field}{${container.name}}` });
  }

  get running(): RunningContainer | undefined {
    return this.run?.running;
  }

  get hasRun(): boolean {
    return this.states.hasRun;
  }

  get hasStarted(): boolean {
    return this.run?.health.started ?? false;
  }

  get hasSucceeded(): boolean {
    return this.states.state.terminated?.exitCode === 0;
  }

  /** Whether it has ended, and its policy leaves it so. */
  get isFinished(): boolean {
    const ended = this.states.state.terminated;
    if (!ended) return false;
    const policy = this.container.restartPolicy ?? this.home.context.pod.spec.restartPolicy;
    if (policy === 'Never') return true;
    return ended.exitCode === 0 && (policy !== 'Always' || this.role === 'init');
  }

  status(): ContainerStatus {
    const { started, ready } = this.run?.health ?? DOWN;
    return {
      ...this.states.status(),
      started,
      ready: this.role === 'init' ? this.hasSucceeded : ready,
    };
  }

  /** Resolves once the container has ended and will not run again. */
  async live(): Promise<void> {
    // An init container runs once for each sandbox, so again after a reboot.
    if (this.role === 'main' && this.isFinished) return;
    while (!this.isStopping()) {
      const run = await this.start();
      if (!run) continue;
      const failure = await this.attend(run);
      if (this.isFinished || this.isStopping()) return;
      if (failure) await this.showError(failure);
      if (Date.now() - (run.startedAt ?? Infinity) > BACKOFF_FORGOTTEN_AFTER_MS) this.crashes = 0;
      await this.backOff(backoffSeconds(this.crashes++));
    }
  }

  /** Takes in a change to the script. */
  refresh(): void {
    const { run, container, home } = this;
    const { oomAfter } = home.script.of(container);
    this.cancelOom?.();
    if (run?.startedAt === undefined || oomAfter === undefined) return;
    if (this.role !== 'main' && !home.script.current.container) return;
    this.cancelOom = at(run.startedAt + oomAfter, () => this.kill(run, 'memory', 0));
  }

  stop(gracePeriodSeconds: number): void {
    if (gracePeriodSeconds >= (this.stopGrace ?? Infinity)) return;
    this.stopGrace = gracePeriodSeconds;
    if (this.run) this.kill(this.run, 'stop', gracePeriodSeconds);
    this.home.wakeups.wake();
  }

  evict(): void {
    if (this.run) this.kill(this.run, 'eviction', 0);
    this.stop(0);
  }

  conclude(): void {
    this.states.conclude();
  }

  private isStopping(): boolean {
    return this.stopGrace !== undefined;
  }

  /** One attempt. Gives nothing, after a pause, if no container was made. */
  private async start(): Promise<(Run & { error?: StartError }) | undefined> {
    const { container, role, record } = this;
    const { context, script, sandbox, images, wakeups } = this.home;
    const run: Run = { log: new ContainerLog(), health: DOWN };
    // Taken first, so that a change during the attempt is not slept through.
    const retry = wakeups.next(Date.now() + RETRY_MS);
    try {
      const obstacle = script.problem ? configError(script.problem) : sandbox.obstacle;
      if (obstacle) throw obstacle;
      await images.ensure(container, record, () => this.isStopping());
      if (this.isStopping()) return undefined;
      const { imageUser, startError } = script.of(container);
      verifyNonRoot(context.pod, container, imageUser);
      const env = await environmentOf(container, context, sandbox.serviceVariables?.());
      if (startError) throw new StartError(startError);
      run.running = await sandbox.start({
        container,
        role,
        env,
        record,
        log: run.log,
        onHealth: (health) => {
          run.health = health;
          if (run === this.run) this.home.onChange();
        },
        onFailed: (check) => this.fail(run, check),
      });
      return run;
    } catch (error) {
      if (error instanceof StartError) return { ...run, error };
      const cause =
        error instanceof CannotStart
          ? error
          : new CannotStart('CreateContainerError', messageOf(error));
      record(warning('Failed', `Error: ${cause.summary}`));
      if (cause.reason === 'ErrImagePull' && !sandbox.obstacle) await this.showError(cause);
      else this.wait(cause.reason, cause.message);
      await retry;
      return undefined;
    }
  }

  /** Follows a run to its end. Gives the error, if the run never got going. */
  private async attend(run: Run & { error?: StartError }): Promise<CannotStart | undefined> {
    const { running, error } = run;
    const { name } = this.container;
    this.previousLog = this.log;
    this.log = run.log;
    this.record(routine('Created', `Created container: ${name}`));
    if (!running) {
      const message = messageOf(error);
      this.record(warning('Failed', `Error: ${message}`));
      this.states.begin(0);
      this.end(run, { exitCode: 128, reason: 'StartError', message });
      return new CannotStart('RunContainerError', message);
    }

    this.record(routine('Started', `Started container ${name}`));
    this.run = run;
    run.startedAt = Date.now();
    this.states.begin(run.startedAt);
    this.home.onChange();
    this.refresh();
    if (this.stopGrace !== undefined) this.kill(run, 'stop', this.stopGrace);
    this.end(run, await running.exited);
    return run.killedFor === 'postStart'
      ? new CannotStart('PostStartHookError', POST_START_FAILED)
      : undefined;
  }

  private fail(run: Run, check: FatalCheck): void {
    const { container, home } = this;
    if (check === 'postStart') this.record(warning('FailedPostStartHook', POST_START_FAILED));
    const own = check === 'postStart' ? undefined : container[check]?.terminationGracePeriodSeconds;
    this.kill(run, check, own ?? home.context.pod.spec.terminationGracePeriodSeconds ?? 30);
  }

  private kill(run: Run, cause: NonNullable<Run['killedFor']>, gracePeriodSeconds: number): void {
    if (!run.killedFor && cause !== 'memory') this.record(this.killing(cause));
    run.killedFor ??= cause;
    run.running?.stop(gracePeriodSeconds);
  }

  private killing(cause: Run['killedFor']) {
    const { name, restartPolicy = this.home.context.pod.spec.restartPolicy } = this.container;
    if (cause === 'postStart') return normal('Killing', 'FailedPostStartHook');
    const probe = cause?.endsWith('Probe') && cause.replace('Probe', ' probe');
    return probe && restartPolicy !== 'Never'
      ? normal('Killing', `Container ${name} failed ${probe}, will be restarted`)
      : routine('Killing', `Stopping container ${name}`);
  }

  private end({ log, killedFor }: Run, exit: Exit): void {
    log.end();
    this.run = undefined;
    this.cancelOom?.();
    if (killedFor === 'eviction') this.states.endUnseen();
    else this.states.end(killedFor === 'memory' ? { ...exit, ...OOM_KILLED } : exit);
    this.home.onChange();
  }

  private async showError({ reason, message }: CannotStart): Promise<void> {
    this.wait(reason, message);
    await this.pause(ERROR_SHOWN_MS);
  }

  /** With no backoff, the container stays `terminated` until its next run. */
  private async backOff(seconds: number): Promise<void> {
    if (seconds === 0 || this.isStopping()) return;
    const { name } = this.container;
    const pod = describePod(this.home.context.pod);
    const message = `back-off ${seconds}s restarting failed container=${name} pod=${pod}`;
    this.wait('CrashLoopBackOff', message);
    this.record(warning('BackOff', `Back-off restarting failed container ${name} in pod ${pod}`));
    await this.pause(seconds * 1000);
  }

  private pause(ms: number): Promise<void> {
    const end = Date.now() + ms;
    return this.home.wakeups.until(() => (this.isStopping() ? 0 : end));
  }

  private wait(reason: string, message: string): void {
    this.previousLog = this.log;
    this.states.wait(reason, message);
    this.home.onChange();
  }
}
