import { hasEnded, isDeleting, timestamp } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { ContainerLife, RETRY_MS } from './container-life.js';
import { conditionsOf, phaseOf, type PodFacts, type PodStatus } from './pod-status.js';
import { CannotStart, type PodContext, type PodRuntime, type Sandbox } from './runtime.js';
import { at, Wakeups } from './timers.js';

const PAST_DEADLINE = {
  reason: 'DeadlineExceeded',
  message: 'Pod was active on the node longer than the specified deadline',
};
const NO_EPHEMERAL_CONTAINERS = 'The local node does not run spec.ephemeralContainers';

/** One Pod on a node, from its arrival to its end, in the order that a kubelet keeps. */
export class PodLife {
  private readonly sandbox: Sandbox;
  private readonly init: ContainerLife[];
  private readonly main: ContainerLife[];
  private readonly wakeups = new Wakeups();
  private readonly sidecars = new Map<ContainerLife, Promise<void>>();
  private readonly startTime: number;

  private sandboxReady = false;
  private initialized = false;
  private ending?: PodFacts['ending'];
  private isPastDeadline = false;
  /** Set once the Pod must stop: when its grace period ends. */
  private killAt?: number;
  private conditions: PodStatus['conditions'];
  private cancelDeadline?: () => void;
  private cancelKill?: () => void;
  private onSidecarChange?: () => void;

  /** Resolves once nothing of the Pod is left on the node. */
  readonly ended: Promise<void>;

  constructor(
    private readonly context: PodContext,
    runtime: PodRuntime,
    private readonly onChange: () => void,
  ) {
    const { spec, status } = context.pod;
    this.startTime = status?.startTime ? Date.parse(status.startTime) : Date.now();
    this.conditions = status?.conditions;
    this.sandbox = runtime(context);
    const home = {
      context,
      sandbox: this.sandbox,
      wakeups: this.wakeups,
      onChange: () => {
        this.onSidecarChange?.();
        onChange();
      },
    };
    this.init = (spec.initContainers ?? []).map(
      (c) => new ContainerLife(c, c.restartPolicy === 'Always' ? 'sidecar' : 'init', home),
    );
    this.main = spec.containers.map((container) => new ContainerLife(container, 'main', home));
    this.refresh();
    this.ended = this.live();
  }

  get isOver(): boolean {
    return this.ending !== undefined;
  }

  container(name: string): ContainerLife | undefined {
    return [...this.init, ...this.main].find((life) => life.status().name === name);
  }

  /** Takes in a change to the Pod, or to something that it reads. */
  refresh(): void {
    if (this.isOver) return;
    const { pod } = this.context;
    const grace = pod.spec.terminationGracePeriodSeconds ?? 30;
    this.sandbox.refresh();
    if (isDeleting(pod)) this.stop(pod.metadata.deletionGracePeriodSeconds ?? grace);
    else if (hasEnded(pod)) this.stop(grace);

    this.cancelDeadline?.();
    const deadline = this.startTime + (pod.spec.activeDeadlineSeconds ?? Infinity) * 1000;
    this.cancelDeadline = at(deadline, () => {
      this.isPastDeadline ||= !this.isStopping();
      this.stop(grace);
    });
    this.wakeups.wake();
  }

  /** Kills everything at once: the Pod's object or its Node is gone. */
  abandon(): void {
    if (this.isOver) return;
    this.sandbox.abandon?.();
    this.stop(0);
  }

  status(): PodStatus {
    const { pod, podIP, hostIP } = this.context;
    const facts: PodFacts = {
      pod,
      sandboxReady: this.sandboxReady,
      initialized: this.initialized,
      ending: this.ending,
      init: this.init.map((life) => life.status()),
      main: this.main.map((life) => life.status()),
    };
    this.conditions = conditionsOf(facts, this.conditions, Date.now());
    return {
      phase: phaseOf(facts),
      // With no reason, which kubectl would show in place of the Pod's state.
      message: pod.spec.ephemeralContainers?.length ? NO_EPHEMERAL_CONTAINERS : this.sandbox.notice,
      ...(this.isPastDeadline && PAST_DEADLINE),
      conditions: this.conditions,
      startTime: timestamp(this.startTime),
      hostIP,
      hostIPs: [{ ip: hostIP }],
      ...(this.sandboxReady && { podIP, podIPs: [{ ip: podIP }] }),
      ...(facts.init.length > 0 && { initContainerStatuses: facts.init }),
      containerStatuses: facts.main,
    };
  }

  private async live(): Promise<void> {
    await this.prepare();
    this.initialized = await this.initialize();
    if (this.initialized) await Promise.all(this.main.map((life) => life.live()));

    const wasStopped = this.isStopping();
    this.stop(this.context.pod.spec.terminationGracePeriodSeconds ?? 30);
    for (const [sidecar, ended] of [...this.sidecars].reverse()) {
      sidecar.stop(this.graceLeft());
      await ended;
    }
    await this.sandbox.release().catch((error: unknown) => {
      this.context.warn('FailedKillPod', messageOf(error));
    });

    this.cancelDeadline?.();
    this.cancelKill?.();
    this.wakeups.wake();
    if (wasStopped) for (const life of [...this.init, ...this.main]) life.conclude();
    const succeeded = !this.isPastDeadline && this.main.every((life) => life.hasSucceeded);
    this.ending = succeeded ? 'Succeeded' : 'Failed';
    this.onChange();
  }

  private async prepare(): Promise<void> {
    while (!this.isStopping()) {
      // Taken first, so that a change during the attempt is not slept through.
      const retry = this.wakeups.next(Date.now() + RETRY_MS);
      try {
        await this.sandbox.prepare();
        this.sandboxReady = true;
        return;
      } catch (error) {
        const cause =
          error instanceof CannotStart
            ? error
            : new CannotStart('ContainerCreating', messageOf(error), 'FailedCreatePodSandBox');
        for (const life of this.init[0] ? [this.init[0]] : this.main) life.wait(cause);
        this.context.warn(cause.event, cause.message);
        await retry;
      }
    }
  }

  private async initialize(): Promise<boolean> {
    for (const life of this.init) {
      if (this.isStopping()) return false;
      if (life.role === 'init') {
        await life.live();
        if (!life.hasSucceeded) return false;
        continue;
      }
      await new Promise<void>((resolve) => {
        this.onSidecarChange = () => {
          if (life.hasStarted || this.isStopping()) resolve();
        };
        this.sidecars.set(life, life.live());
      });
    }
    return !this.isStopping();
  }

  /** Sidecars are told last, by `live`, unless the grace period runs out first. */
  private stop(gracePeriodSeconds: number): void {
    const killAt = Date.now() + gracePeriodSeconds * 1000;
    if (killAt >= (this.killAt ?? Infinity)) return;
    this.killAt = killAt;
    for (const life of [...this.init, ...this.main]) {
      if (life.role !== 'sidecar') life.stop(gracePeriodSeconds);
    }
    this.cancelKill?.();
    this.cancelKill = at(killAt, () => {
      for (const sidecar of this.sidecars.keys()) sidecar.stop(0);
    });
    this.onSidecarChange?.();
    this.wakeups.wake();
  }

  private isStopping(): boolean {
    return this.killAt !== undefined;
  }

  private graceLeft(): number {
    return Math.max(((this.killAt ?? 0) - Date.now()) / 1000, 0);
  }
}
