import { isDeleting } from '@headway-k8s/core';
import {
  CannotStart,
  configError,
  type Exit,
  type Launch,
  type PodContext,
  type RunningContainer,
  type Sandbox,
} from '../node/runtime.js';
import { Wakeups } from '../node/timers.js';
import { mountFailure, volumeFiles } from '../node/volume-files.js';
import { readScript, runTimeOf, UNSCRIPTED, type Script } from './script.js';

const TERMINATED = 143;
const KILLED = 137;
const DEFAULT_RUN_MS = 1000;

/** A Pod in which nothing runs: its containers do what its annotations say. */
export class SimulatedPod implements Sandbox {
  notice?: string;

  private script = UNSCRIPTED;
  private deletedAt?: number;
  private isAbandoned = false;
  private readonly changes = new Wakeups();

  constructor(
    private readonly context: PodContext,
    private readonly defaultRunFor: number | undefined,
  ) {}

  refresh(): void {
    const { pod } = this.context;
    if (isDeleting(pod)) this.deletedAt ??= Date.now();
    const script = readScript(pod.metadata.annotations);
    if ('problem' in script) {
      // Containers that already run keep to the last script that made sense.
      this.notice = script.problem;
      this.context.warn('InvalidSimulationScript', script.problem);
    } else {
      this.notice = undefined;
      this.script = script;
    }
    this.changes.wake();
  }

  async prepare(): Promise<void> {
    for (const volume of this.context.pod.spec.volumes ?? []) {
      await volumeFiles(volume, this.context, () => Promise.resolve('')).catch((error: unknown) => {
        throw mountFailure(volume, error);
      });
    }
  }

  start(launch: Launch): Promise<RunningContainer> {
    const { stuck } = this.script;
    if (this.notice) return Promise.reject(configError(this.notice));
    if (stuck) {
      return Promise.reject(new CannotStart(stuck, 'held by simulate.headway.dev/stuck'));
    }

    const run: Run = { startedAt: Date.now() };
    return Promise.resolve({
      exited: this.play(launch, run),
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
    let wasReady: boolean | undefined;
    for (;;) {
      const now = Date.now();
      const { startedAt, killAt } = run;
      const endsAt = killAt === undefined ? startedAt + this.runFor(launch) : this.stopsAt();
      if (now >= endsAt) {
        if (killAt !== undefined) return { exitCode: endsAt > killAt ? KILLED : TERMINATED };
        return { exitCode: isMain ? this.scriptFor(launch).exitCode : 0 };
      }
      const readyAt = startedAt + (isMain ? this.script.readyAfter : 0);
      const ready = now >= readyAt;
      if (ready !== wasReady) launch.onHealth({ started: true, ready });
      wasReady = ready;
      await this.changes.next(ready ? endsAt : Math.min(readyAt, endsAt));
    }
  }

  private scriptFor({ container }: Launch): Script {
    return (this.script.container ?? container.name) === container.name ? this.script : UNSCRIPTED;
  }

  private runFor(launch: Launch): number {
    const { container, role } = launch;
    if (role === 'sidecar') return Infinity;
    if (role === 'init') return runTimeOf(container) ?? 0;
    const isService = this.context.pod.spec.restartPolicy === 'Always';
    const usual = this.defaultRunFor ?? (isService ? Infinity : DEFAULT_RUN_MS);
    return this.scriptFor(launch).runFor ?? runTimeOf(container) ?? usual;
  }

  /** It may outlast the grace period, which is how a test gets a Pod that will not go. */
  private stopsAt(): number {
    const waits = this.deletedAt !== undefined && !this.isAbandoned;
    return waits ? (this.deletedAt ?? 0) + this.script.stopAfter : 0;
  }
}

interface Run {
  readonly startedAt: number;
  /** Set once the container is told to stop: when its grace period ends. */
  killAt?: number;
}
