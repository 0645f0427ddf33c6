import { isDeleting } from '@headway-k8s/core';
import { runProbes } from '../node/probes.js';
import {
  CannotStart,
  type Exit,
  type Health,
  type Launch,
  type PodContext,
  type RunningContainer,
  type Sandbox,
} from '../node/runtime.js';
import { SCRIPT_PREFIX, type Check, type LiveScript } from '../node/script.js';
import { Wakeups } from '../node/timers.js';
import { mountFailure, volumeFiles } from '../node/volume-files.js';
import { runTimeOf } from './run-time.js';

const TERMINATED = 143;
const KILLED = 137;
const DEFAULT_RUN_MS = 1000;

/** A Pod in which nothing runs: its containers do what its annotations say. */
export class SimulatedPod implements Sandbox {
  private deletedAt?: number;
  private isAbandoned = false;
  private readonly changes = new Wakeups();

  constructor(
    private readonly context: PodContext,
    private readonly script: LiveScript,
    private readonly defaultRunFor: number | undefined,
  ) {}

  get obstacle(): CannotStart | undefined {
    const { stuck } = this.script.current;
    return stuck ? new CannotStart(stuck, `held by ${SCRIPT_PREFIX}stuck`) : undefined;
  }

  refresh(): void {
    if (isDeleting(this.context.pod)) this.deletedAt ??= Date.now();
    this.changes.wake();
  }

  async mountVolumes(): Promise<void> {
    for (const volume of this.context.pod.spec.volumes ?? []) {
      await volumeFiles(volume, this.context, () => Promise.resolve('')).catch((error: unknown) => {
        throw mountFailure(volume, error);
      });
    }
  }

  start(launch: Launch): Promise<RunningContainer> {
    const run: Run = { startedAt: Date.now(), probed: { started: true, ready: true } };
    return Promise.resolve({
      exited: this.play(launch, run).finally(() => run.checks?.abort()),
      stop: (gracePeriodSeconds) => {
        run.killAt = Math.min(run.killAt ?? Infinity, Date.now() + gracePeriodSeconds * 1000);
        this.changes.wake();
      },
    });
  }

  release(): Promise<void> {
    return this.changes.until(() => this.stopsAt());
  }

  abandon(): void {
    this.isAbandoned = true;
    this.changes.wake();
  }

  private async play(launch: Launch, run: Run): Promise<Exit> {
    const isMain = launch.role === 'main';
    let was: Health | undefined;
    for (;;) {
      const now = Date.now();
      const { startedAt, killAt } = run;
      const { exitCode, failing } = this.script.of(launch.container);
      const endsAt = killAt === undefined ? startedAt + this.runFor(launch) : this.stopsAt();
      if (now >= endsAt) {
        if (killAt !== undefined) return { exitCode: endsAt > killAt ? KILLED : TERMINATED };
        return { exitCode: isMain ? exitCode : 0 };
      }
      if (failing && !run.checks) this.check(launch, run, was !== undefined);

      const readyAt = startedAt + (isMain ? this.script.current.readyAfter : 0);
      const health = { ...run.probed, ready: run.probed.ready && now >= readyAt };
      if (health.ready !== was?.ready || health.started !== was.started) launch.onHealth(health);
      was = health;
      await this.changes.next(now >= readyAt ? endsAt : Math.min(readyAt, endsAt));
    }
  }

  /** Probes and hooks cost timers, so they run only once the script makes one of them fail. */
  private check(launch: Launch, run: Run, isUp: boolean): void {
    const { container } = launch;
    const fails = (check: Check) => this.script.of(container).failing?.includes(check);
    run.checks = new AbortController();
    if (!isUp) run.probed = { started: false, ready: false };
    if (!isUp && container.lifecycle?.postStart && fails('postStart')) {
      void this.changes.next(run.startedAt).then(() => launch.onFailed('postStart'));
      return;
    }
    void runProbes({
      ...launch,
      isUp,
      startedAt: run.startedAt,
      ended: run.checks.signal,
      attempt: (kind) =>
        fails(kind)
          ? Promise.reject(new Error(`scripted by ${SCRIPT_PREFIX}failing`))
          : Promise.resolve(),
      onHealth: (health) => {
        run.probed = health;
        this.changes.wake();
      },
    });
  }

  private runFor({ container, role }: Launch): number {
    if (role === 'sidecar') return Infinity;
    if (role === 'init') return runTimeOf(container) ?? 0;
    const isService = this.context.pod.spec.restartPolicy === 'Always';
    const usual = this.defaultRunFor ?? (isService ? Infinity : DEFAULT_RUN_MS);
    return this.script.of(container).runFor ?? runTimeOf(container) ?? usual;
  }

  /** It may outlast the grace period, which is how a test gets a Pod that will not go. */
  private stopsAt(): number {
    const waits = this.deletedAt !== undefined && !this.isAbandoned;
    return waits ? (this.deletedAt ?? 0) + this.script.current.stopAfter : 0;
  }
}

interface Run {
  readonly startedAt: number;
  /** What its probes say. */
  probed: Health;
  checks?: AbortController;
  /** Set once the container is told to stop: when its grace period ends. */
  killAt?: number;
}
