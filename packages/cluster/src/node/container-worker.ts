import type { Container, ContainerStatus, Pod } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { ContainerLog } from './container-log.js';
import { ContainerStates } from './container-states.js';
import { environmentOf } from './environment.js';
import { normal, routine, warning, type RecordEvent } from './event-recorder.js';
import type { ImagePuller } from './image-puller.js';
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
import { at, backoffSeconds, type Wakeups } from './timers.js';

export const RETRY_MS = 5000;
/** A kubelet shows an attempt's error until its next sync, and only then shows the backoff. */
const ERROR_SHOWN_MS = 2000;
const BACKOFF_RESET_MS = 600_000;
const DOWN: Health = { started: false, ready: false };
const OOM_KILLED: Exit = { exitCode: 137, reason: 'OOMKilled' };
const POST_START_FAILED = 'PostStartHook failed';

export interface ContainerDependencies {
  readonly context: PodContext;
  readonly script: LiveScript;
  readonly sandbox: Sandbox;
  readonly images: ImagePuller;
  /** Signalled on any change that might let a waiting container start. */
  readonly wakeups: Wakeups;
  readonly onChange: () => void;
}

interface Run {
  readonly log: ContainerLog;
  /** `running` and `startedAt` are set once the command has started. */
  running?: RunningContainer;
  startedAt?: number;
  health: Health;
  /** Why the node is killing the container. */
  killedFor?: FatalCheck | 'stop' | 'memory' | 'eviction';
}

/** Starts, restarts and stops one container, as a kubelet does. */
export class ContainerWorker {
  /** The logs of the latest run and of the run before it. */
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
    private readonly deps: ContainerDependencies,
  ) {
    const { pod, record } = deps.context;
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

  /** Whether the container has terminated and its restart policy does not restart it. */
  get isFinished(): boolean {
    const ended = this.states.state.terminated;
    if (!ended) return false;
    const policy = this.container.restartPolicy ?? this.deps.context.pod.spec.restartPolicy;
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
  async runToCompletion(): Promise<void> {
    // Only main containers stay finished after a reboot: init containers run again in a new
    // sandbox.
    if (this.role === 'main' && this.isFinished) return;
    while (!this.isStopping()) {
      const run = await this.start();
      if (!run) continue;
      const failure = await this.awaitExit(run);
      if (this.isFinished || this.isStopping()) return;
      if (failure) await this.showError(failure);
      if (Date.now() - (run.startedAt ?? Infinity) > BACKOFF_RESET_MS) this.crashes = 0;
      await this.backOff(backoffSeconds(this.crashes++));
    }
  }

  /** Applies a change to the Pod's script. */
  refresh(): void {
    const { run, container, deps } = this;
    const { oomAfter } = deps.script.of(container);
    this.cancelOom?.();
    if (run?.startedAt === undefined || oomAfter === undefined) return;
    if (this.role !== 'main' && !deps.script.current.container) return;
    this.cancelOom = at(run.startedAt + oomAfter, () => this.kill(run, 'memory', 0));
  }

  stop(gracePeriodSeconds: number): void {
    if (gracePeriodSeconds >= (this.stopGrace ?? Infinity)) return;
    this.stopGrace = gracePeriodSeconds;
    if (this.run) this.kill(this.run, 'stop', gracePeriodSeconds);
    this.deps.wakeups.wake();
  }

  evict(): void {
    if (this.run) this.kill(this.run, 'eviction', 0);
    this.stop(0);
  }

  markTerminated(): void {
    this.states.markTerminated();
  }

  private isStopping(): boolean {
    return this.stopGrace !== undefined;
  }

  /** Tries once to start the container. If none was created, waits and returns undefined. */
  private async start(): Promise<(Run & { error?: StartError }) | undefined> {
    const { container, role, record } = this;
    const { context, script, sandbox, images, wakeups } = this.deps;
    const run: Run = { log: new ContainerLog(), health: DOWN };
    // Subscribe before the attempt, so that a change during it triggers the retry.
    const retry = wakeups.next(Date.now() + RETRY_MS);
    try {
      const blocker = script.problem ? configError(script.problem) : sandbox.blocker;
      if (blocker) throw blocker;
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
          if (run === this.run) this.deps.onChange();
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
      if (cause.reason === 'ErrImagePull' && !sandbox.blocker) await this.showError(cause);
      else this.wait(cause.reason, cause.message);
      await retry;
      return undefined;
    }
  }

  /** Waits for a run to end. Returns the error if the container failed to start. */
  private async awaitExit(run: Run & { error?: StartError }): Promise<CannotStart | undefined> {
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
    this.deps.onChange();
    this.refresh();
    if (this.stopGrace !== undefined) this.kill(run, 'stop', this.stopGrace);
    this.end(run, await running.exited);
    return run.killedFor === 'postStart'
      ? new CannotStart('PostStartHookError', POST_START_FAILED)
      : undefined;
  }

  private fail(run: Run, check: FatalCheck): void {
    const { container, deps } = this;
    if (check === 'postStart') this.record(warning('FailedPostStartHook', POST_START_FAILED));
    const own = check === 'postStart' ? undefined : container[check]?.terminationGracePeriodSeconds;
    this.kill(run, check, own ?? deps.context.pod.spec.terminationGracePeriodSeconds ?? 30);
  }

  private kill(run: Run, cause: NonNullable<Run['killedFor']>, gracePeriodSeconds: number): void {
    if (!run.killedFor && cause !== 'memory') this.record(this.killing(cause));
    run.killedFor ??= cause;
    run.running?.stop(gracePeriodSeconds);
  }

  private killing(cause: Run['killedFor']) {
    const { name, restartPolicy = this.deps.context.pod.spec.restartPolicy } = this.container;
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
    if (killedFor === 'eviction') this.states.endWithUnknownStatus();
    else this.states.end(killedFor === 'memory' ? { ...exit, ...OOM_KILLED } : exit);
    this.deps.onChange();
  }

  private async showError({ reason, message }: CannotStart): Promise<void> {
    this.wait(reason, message);
    await this.pause(ERROR_SHOWN_MS);
  }

  /** With no backoff, the container stays `terminated` until its next run. */
  private async backOff(seconds: number): Promise<void> {
    if (seconds === 0 || this.isStopping()) return;
    const { name } = this.container;
    const pod = describePod(this.deps.context.pod);
    const message = `back-off ${seconds}s restarting failed container=${name} pod=${pod}`;
    this.wait('CrashLoopBackOff', message);
    this.record(warning('BackOff', `Back-off restarting failed container ${name} in pod ${pod}`));
    await this.pause(seconds * 1000);
  }

  private pause(ms: number): Promise<void> {
    const end = Date.now() + ms;
    return this.deps.wakeups.until(() => (this.isStopping() ? 0 : end));
  }

  private wait(reason: string, message: string): void {
    this.previousLog = this.log;
    this.states.wait(reason, message);
    this.deps.onChange();
  }
}

/** Throws if `runAsNonRoot` rules the container out. An image whose user is not known passes. */
function verifyNonRoot(pod: Pod, container: Container, imageUser: string | undefined): void {
  const { runAsNonRoot, runAsUser } = { ...pod.spec.securityContext, ...container.securityContext };
  if (!runAsNonRoot) return;
  const refuse = (why: string) =>
    configError(`${why} (pod: "${describePod(pod)}", container: ${container.name})`);
  if (runAsUser === 0) throw refuse("container's runAsUser breaks non-root policy");
  if (runAsUser !== undefined || imageUser === undefined) return;
  if (/^0+$/.test(imageUser)) throw refuse('container has runAsNonRoot and image will run as root');
  if (/^\d+$/.test(imageUser)) return;
  throw refuse(
    `container has runAsNonRoot and image has non-numeric user (${imageUser}), cannot verify user is non-root`,
  );
}
