import { isDeleting, timeOf, type Container } from '@headway-k8s/core';
import { runProbes } from '../node/probes.js';
import {
  CannotStart,
  type ContainerLaunch,
  type Exit,
  type Health,
  type PodContext,
  type RunningContainer,
  type Sandbox,
} from '../node/runtime.js';
import { SCRIPT_PREFIX, type Check, type LiveScript } from '../node/script.js';
import { Wakeups } from '../node/timers.js';
import { mountFailure, volumeFiles } from '../node/volume-files.js';

const TERMINATED = 143;
const KILLED = 137;
const DEFAULT_RUN_MS = 1000;

/** A Pod in which nothing runs: its containers do what its annotations say. */
export class SimulatedPod implements Sandbox {
  private toldToStopAt?: number;
  private isAbandoned = false;
  private readonly changes = new Wakeups();

  constructor(
    private readonly context: PodContext,
    private readonly script: LiveScript,
    private readonly defaultRunFor: number | undefined,
  ) {}

  get blocker(): CannotStart | undefined {
    const { stuck } = this.script.current;
    return stuck ? new CannotStart(stuck, `held by ${SCRIPT_PREFIX}stuck`) : undefined;
  }

  refresh(): void {
    const { pod } = this.context;
    const deadline = timeOf(pod.status?.startTime) + (pod.spec.activeDeadlineSeconds ?? 0) * 1000;
    const isOverdue =
      pod.status?.startTime && pod.spec.activeDeadlineSeconds && deadline <= Date.now();
    if (isDeleting(pod) || isOverdue) this.toldToStopAt ??= Date.now();
    this.changes.wake();
  }

  async mountVolumes(): Promise<void> {
    for (const volume of this.context.pod.spec.volumes ?? []) {
      await volumeFiles(volume, this.context, () => Promise.resolve('')).catch((error: unknown) => {
        throw mountFailure(volume, error);
      });
    }
  }

  start(launch: ContainerLaunch): Promise<RunningContainer> {
    const run: Run = { startedAt: Date.now(), probed: { started: true, ready: true } };
    const { log } = this.script.of(launch.container);
    if (log && launch.role === 'main') launch.log.write(Buffer.from(`${log}\n`));
    return Promise.resolve({
      exited: this.runContainer(launch, run).finally(() => run.checks?.abort()),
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

  private async runContainer(launch: ContainerLaunch, run: Run): Promise<Exit> {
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
  private check(launch: ContainerLaunch, run: Run, isUp: boolean): void {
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

  private runFor({ container, role }: ContainerLaunch): number {
    if (role === 'sidecar') return Infinity;
    if (role === 'init') return runTimeOf(container) ?? 0;
    const isService = this.context.pod.spec.restartPolicy === 'Always';
    const usual = this.defaultRunFor ?? (isService ? Infinity : DEFAULT_RUN_MS);
    return this.script.of(container).runFor ?? runTimeOf(container) ?? usual;
  }

  /**
   * When the Pod stops. This may be after the grace period, so a test can have a Pod stuck
   * terminating.
   */
  private stopsAt(): number {
    const waits = this.toldToStopAt !== undefined && !this.isAbandoned;
    return waits ? (this.toldToStopAt ?? 0) + this.script.current.stopAfter : 0;
  }
}

interface Run {
  readonly startedAt: number;
  /** The result of the container's probes. */
  probed: Health;
  checks?: AbortController;
  /** When the grace period ends. Set once the container is told to stop. */
  killAt?: number;
}

const SLEEP =
  /^(?:(?:\S*\/)?(?:ba)?sh -c\s+)?(?:\S*\/)?sleep\s+(?:(\d*\.?\d+)([smhd])?|inf(?:inity)?)$/;
const RAY_NODE = /\bray (?:start\b.*--block|kuberay-autoscaler)\b/s;
const SLEEP_UNITS: Partial<Record<string, number>> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5 };

/**
 * The run time that a command implies: for ever for a Ray node, and N for `sleep N`, also in a
 * shell.
 */
export function runTimeOf({ command = [], args = [] }: Container): number | undefined {
  const line = [...command, ...args].join(' ').trim();
  if (RAY_NODE.test(line)) return Infinity;
  const match = SLEEP.exec(line);
  if (!match) return undefined;
  const [, count = Infinity, unit = 's'] = match;
  return Number(count) * (SLEEP_UNITS[unit] ?? 0);
}
