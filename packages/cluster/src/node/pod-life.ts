import { hasEnded, isDeleting, timestamp } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { ContainerLife, RETRY_MS } from './container-life.js';
import { normal, ownWarning, warning, type NodeEvent } from './event-recorder.js';
import { evictionOf } from './eviction.js';
import { ImagePuller } from './image-puller.js';
import { conditionsOf, phaseOf, type PodFacts, type PodStatus } from './pod-status.js';
import type { PodContext, PodRuntime, Sandbox, Verdict } from './runtime.js';
import { LiveScript, SCRIPT_PREFIX } from './script.js';
import { at, Wakeups } from './timers.js';

const PAST_DEADLINE = {
  reason: 'DeadlineExceeded',
  message: 'Pod was active on the node longer than the specified deadline',
};
const SANDBOX_CHANGED = 'Pod sandbox changed, it will be killed and re-created.';
const NO_EPHEMERAL_CONTAINERS = 'The local node does not run spec.ephemeralContainers';

/** One Pod on a node, from its arrival to its end, in the order that a kubelet keeps. */
export class PodLife {
  readonly sandbox: Sandbox;
  private readonly script = new LiveScript();
  private readonly init: ContainerLife[];
  private readonly main: ContainerLife[];
  private readonly wakeups = new Wakeups();
  private readonly sidecars = new Map<ContainerLife, Promise<void>>();
  private readonly startTime: number;
  private readonly rejection?: Verdict;

  /** A kubelet reports its sandbox only once it has tried a container, so after the pull. */
  private sandboxReady = false;
  private firstRunAt?: number;
  private initialized = false;
  private ending?: PodFacts['ending'];
  private verdict?: PodFacts['verdict'];
  /** Set once the Pod must stop: when its grace period ends. */
  private killAt?: number;
  private conditions: PodStatus['conditions'];
  private cancelDeadline?: () => void;
  private cancelEviction?: () => void;
  private cancelKill?: () => void;
  private onSidecarChange?: () => void;

  /** Resolves once nothing of the Pod is left on the node. */
  readonly ended: Promise<void>;

  constructor(
    private readonly context: PodContext,
    runtime: PodRuntime,
    private readonly onChange: () => void,
    /** Why its Node has no room for it. */
    shortage?: Verdict,
  ) {
    const { spec, status } = context.pod;
    this.startTime = status?.startTime ? Date.parse(status.startTime) : Date.now();
    this.conditions = status?.conditions;
    this.sandbox = runtime(context, this.script);
    const home = {
      context,
      script: this.script,
      sandbox: this.sandbox,
      images: new ImagePuller(this.script, this.wakeups),
      wakeups: this.wakeups,
      onChange: () => this.onContainerChange(),
    };
    this.init = (spec.initContainers ?? []).map(
      (c) => new ContainerLife(c, c.restartPolicy === 'Always' ? 'sidecar' : 'init', home),
    );
    this.main = spec.containers.map((container) => new ContainerLife(container, 'main', home));
    this.refresh();
    const { rejected } = this.script.current;
    const scripted = rejected && {
      reason: rejected,
      message: `scripted by ${SCRIPT_PREFIX}rejected`,
    };
    if (!status?.startTime) this.rejection = scripted || shortage;
    this.ended = this.live();
  }

  get isOver(): boolean {
    return this.ending !== undefined || this.rejection !== undefined;
  }

  private get containers(): ContainerLife[] {
    return [...this.init, ...this.main];
  }

  container(name: string): ContainerLife | undefined {
    return this.containers.find(({ container }) => container.name === name);
  }

  /** Takes in a change to the Pod, or to something that it reads. */
  refresh(): void {
    if (this.isOver) return;
    const { pod, record } = this.context;
    const grace = pod.spec.terminationGracePeriodSeconds ?? 30;
    const known = this.script.problem;
    this.script.update(pod);
    const { problem } = this.script;
    if (problem && problem !== known) record(ownWarning('InvalidSimulationScript', problem));
    this.sandbox.refresh();
    for (const life of this.containers) life.refresh();
    if (isDeleting(pod)) this.stop(pod.metadata.deletionGracePeriodSeconds ?? grace);
    else if (hasEnded(pod)) this.stop(grace);

    this.cancelDeadline?.();
    const deadline = this.startTime + (pod.spec.activeDeadlineSeconds ?? Infinity) * 1000;
    this.cancelDeadline = at(deadline, () => {
      if (this.isStopping()) return;
      this.verdict = PAST_DEADLINE;
      record(normal(PAST_DEADLINE.reason, PAST_DEADLINE.message));
      this.stop(grace);
    });
    this.scheduleEviction();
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
    const startTime = timestamp(this.startTime);
    if (this.rejection) {
      const { reason, message } = this.rejection;
      return { phase: 'Failed', reason, message: `Pod was rejected: ${message}`, startTime };
    }
    const facts: PodFacts = {
      pod,
      sandboxReady: this.sandboxReady,
      initialized: this.initialized || this.main.some((life) => life.hasRun),
      verdict: this.verdict,
      ending: this.ending,
      init: this.init.map((life) => life.status()),
      main: this.main.map((life) => life.status()),
    };
    this.conditions = conditionsOf(facts, this.conditions, Date.now());
    const notice = pod.spec.ephemeralContainers?.length
      ? NO_EPHEMERAL_CONTAINERS
      : (this.script.problem ?? this.sandbox.notice);
    const verdict = this.ending && this.verdict;
    return {
      phase: phaseOf(facts),
      reason: verdict?.reason,
      // A notice has no reason, which kubectl would show in place of the Pod's state.
      message: verdict?.message ?? notice,
      conditions: this.conditions,
      startTime,
      hostIP,
      hostIPs: [{ ip: hostIP }],
      ...(this.sandboxReady && { podIP, podIPs: [{ ip: podIP }] }),
      ...(facts.init.length > 0 && { initContainerStatuses: facts.init }),
      containerStatuses: facts.main.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    };
  }

  private async live(): Promise<void> {
    const { record } = this.context;
    if (this.rejection) {
      record(warning(this.rejection.reason, this.rejection.message));
    } else if (!this.hasEndedInReboot()) {
      await this.prepare();
      this.initialized = await this.initialize();
      if (this.initialized) await Promise.all(this.main.map((life) => life.live()));
    }

    const wasStopped = this.isStopping() || !this.sandboxReady;
    this.stop(this.context.pod.spec.terminationGracePeriodSeconds ?? 30);
    for (const [sidecar, ended] of [...this.sidecars].reverse()) {
      sidecar.stop(this.graceLeft());
      await ended;
    }
    await this.sandbox.release().catch((error: unknown) => {
      record(warning('FailedKillPod', messageOf(error)));
    });

    this.cancelDeadline?.();
    this.cancelEviction?.();
    this.cancelKill?.();
    this.wakeups.wake();
    if (wasStopped) for (const life of this.containers) life.conclude();
    const succeeded = !this.verdict && this.main.every((life) => life.hasSucceeded);
    this.ending = succeeded ? 'Succeeded' : 'Failed';
    this.onChange();
  }

  /** After a reboot, a kubelet makes no new sandbox for a Pod that has nothing to restart. */
  private hasEndedInReboot(): boolean {
    const neverRestarts = this.context.pod.spec.restartPolicy === 'Never';
    return (
      this.main.every((life) => life.isFinished) ||
      (neverRestarts && this.containers.some((life) => life.hasRun))
    );
  }

  /** What fails here is told in an Event alone: the containers say nothing of it. */
  private async prepare(): Promise<void> {
    while (!this.isStopping()) {
      // Taken first, so that a change during the attempt is not slept through.
      const retry = this.wakeups.next(Date.now() + RETRY_MS);
      const failure = await this.sandbox.mountVolumes().then(
        () => this.createSandbox(),
        (error: unknown) => warning('FailedMount', messageOf(error)),
      );
      if (!failure) return;
      this.context.record(failure);
      await retry;
    }
  }

  private async createSandbox(): Promise<NodeEvent | undefined> {
    if (this.containers.some((life) => life.hasRun)) {
      this.context.record(normal('SandboxChanged', SANDBOX_CHANGED));
    }
    const error =
      this.script.current.sandboxError ?? (await this.sandbox.create?.().catch(messageOf));
    if (!error) return undefined;
    return warning('FailedCreatePodSandBox', `Failed to create pod sandbox: ${error}`);
  }

  private onContainerChange(): void {
    this.sandboxReady = true;
    if (this.firstRunAt === undefined && this.containers.some((life) => life.running)) {
      this.firstRunAt = Date.now();
      this.scheduleEviction();
    }
    this.onSidecarChange?.();
    this.onChange();
  }

  private scheduleEviction(): void {
    const { evictAfter = Infinity } = this.script.current;
    this.cancelEviction?.();
    this.cancelEviction = at((this.firstRunAt ?? Infinity) + evictAfter, () => {
      if (this.isStopping()) return;
      this.verdict = evictionOf(this.context.pod);
      this.context.record(warning(this.verdict.reason, this.verdict.message));
      for (const life of this.containers) life.evict();
      this.stop(0);
    });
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
    for (const life of this.containers) {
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
