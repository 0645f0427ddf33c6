import { hasEnded, isDeleting, timestamp, type Pod } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { ContainerWorker, RETRY_MS } from './container-worker.js';
import { normal, ownWarning, warning, type NodeEvent } from './event-recorder.js';
import { ImagePuller } from './image-puller.js';
import { conditionsOf, phaseOf, type PodState, type PodStatus } from './pod-status.js';
import type { PodContext, PodFailure, PodRuntime, Sandbox } from './runtime.js';
import { LiveScript, SCRIPT_PREFIX } from './script.js';
import { at, Wakeups } from './timers.js';

const PAST_DEADLINE = {
  reason: 'DeadlineExceeded',
  message: 'Pod was active on the node longer than the specified deadline',
};
const SANDBOX_CHANGED = 'Pod sandbox changed, it will be killed and re-created.';
const NO_EPHEMERAL_CONTAINERS = 'The local node does not run spec.ephemeralContainers';

/** Runs one Pod from admission to termination, in the same order as a kubelet's pod worker. */
export class PodWorker {
  readonly sandbox: Sandbox;
  private readonly script = new LiveScript();
  private readonly init: ContainerWorker[];
  private readonly main: ContainerWorker[];
  private readonly wakeups = new Wakeups();
  private readonly sidecars = new Map<ContainerWorker, Promise<void>>();
  private readonly startTime: number;
  private readonly rejection?: PodFailure;

  /** A kubelet reports its sandbox only once it has tried a container, so after the pull. */
  private sandboxReady = false;
  private firstRunAt?: number;
  private initialized = false;
  private finalPhase?: PodState['finalPhase'];
  private failure?: PodState['failure'];
  /** When the grace period ends. Set once the Pod must stop. */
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
    /** Set if the Node has no room for the Pod. */
    admissionFailure?: PodFailure,
  ) {
    const { spec, status } = context.pod;
    this.startTime = status?.startTime ? Date.parse(status.startTime) : Date.now();
    this.conditions = status?.conditions;
    this.sandbox = runtime(context, this.script);
    const deps = {
      context,
      script: this.script,
      sandbox: this.sandbox,
      images: new ImagePuller(this.script, this.wakeups),
      wakeups: this.wakeups,
      onChange: () => this.onContainerChange(),
    };
    this.init = (spec.initContainers ?? []).map(
      (c) => new ContainerWorker(c, c.restartPolicy === 'Always' ? 'sidecar' : 'init', deps),
    );
    this.main = spec.containers.map((container) => new ContainerWorker(container, 'main', deps));
    this.refresh();
    const { rejected } = this.script.current;
    const scripted = rejected && {
      reason: rejected,
      message: `scripted by ${SCRIPT_PREFIX}rejected`,
    };
    if (!status?.startTime) this.rejection = scripted || admissionFailure;
    this.ended = this.runToCompletion();
  }

  get isTerminated(): boolean {
    return this.finalPhase !== undefined || this.rejection !== undefined;
  }

  private get containers(): ContainerWorker[] {
    return [...this.init, ...this.main];
  }

  container(name: string): ContainerWorker | undefined {
    return this.containers.find(({ container }) => container.name === name);
  }

  /** Applies a change to the Pod, or to a ConfigMap or Secret that it reads. */
  refresh(): void {
    if (this.isTerminated) return;
    const { pod, record } = this.context;
    const grace = pod.spec.terminationGracePeriodSeconds ?? 30;
    const known = this.script.problem;
    this.script.update(pod);
    const { problem } = this.script;
    if (problem && problem !== known) record(ownWarning('InvalidSimulationScript', problem));
    this.sandbox.refresh();
    for (const worker of this.containers) worker.refresh();
    if (isDeleting(pod)) this.stop(pod.metadata.deletionGracePeriodSeconds ?? grace);
    else if (hasEnded(pod)) this.stop(grace);

    this.cancelDeadline?.();
    const deadline = this.startTime + (pod.spec.activeDeadlineSeconds ?? Infinity) * 1000;
    this.cancelDeadline = at(deadline, () => {
      if (this.isStopping()) return;
      this.failure = PAST_DEADLINE;
      record(normal(PAST_DEADLINE.reason, PAST_DEADLINE.message));
      this.stop(grace);
    });
    this.scheduleEviction();
    this.wakeups.wake();
  }

  /** Kills the containers at once, because the Pod's object or its Node is gone. */
  abandon(): void {
    if (this.isTerminated) return;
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
    const state: PodState = {
      pod,
      sandboxReady: this.sandboxReady,
      initialized: this.initialized || this.main.some((worker) => worker.hasRun),
      failure: this.failure,
      finalPhase: this.finalPhase,
      init: this.init.map((worker) => worker.status()),
      main: this.main.map((worker) => worker.status()),
    };
    this.conditions = conditionsOf(state, this.conditions, Date.now());
    const notice = pod.spec.ephemeralContainers?.length
      ? NO_EPHEMERAL_CONTAINERS
      : (this.script.problem ?? this.sandbox.notice);
    const failure = this.finalPhase && this.failure;
    return {
      phase: phaseOf(state),
      reason: failure?.reason,
      // A notice sets no reason, because kubectl would show that in place of the Pod's status.
      message: failure?.message ?? notice,
      conditions: this.conditions,
      startTime,
      hostIP,
      hostIPs: [{ ip: hostIP }],
      ...(this.sandboxReady && { podIP, podIPs: [{ ip: podIP }] }),
      ...(state.init.length > 0 && { initContainerStatuses: state.init }),
      containerStatuses: state.main.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    };
  }

  private async runToCompletion(): Promise<void> {
    const { record } = this.context;
    if (this.rejection) {
      record(warning(this.rejection.reason, this.rejection.message));
    } else if (!this.hasEndedInReboot()) {
      await this.prepare();
      this.initialized = await this.initialize();
      if (this.initialized) await Promise.all(this.main.map((worker) => worker.runToCompletion()));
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
    if (wasStopped) for (const worker of this.containers) worker.markTerminated();
    const succeeded = !this.failure && this.main.every((worker) => worker.hasSucceeded);
    this.finalPhase = succeeded ? 'Succeeded' : 'Failed';
    this.onChange();
  }

  /** After a reboot, a kubelet makes no new sandbox for a Pod that has nothing to restart. */
  private hasEndedInReboot(): boolean {
    const neverRestarts = this.context.pod.spec.restartPolicy === 'Never';
    return (
      this.main.every((worker) => worker.isFinished) ||
      (neverRestarts && this.containers.some((worker) => worker.hasRun))
    );
  }

  /** Mounts volumes and creates the sandbox. As on a kubelet, failures show only in Events. */
  private async prepare(): Promise<void> {
    while (!this.isStopping()) {
      // Subscribe before the attempt, so that a change during it triggers the retry.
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
    if (this.containers.some((worker) => worker.hasRun)) {
      this.context.record(normal('SandboxChanged', SANDBOX_CHANGED));
    }
    const error =
      this.script.current.sandboxError ?? (await this.sandbox.create?.().catch(messageOf));
    if (!error) return undefined;
    return warning('FailedCreatePodSandBox', `Failed to create pod sandbox: ${error}`);
  }

  private onContainerChange(): void {
    this.sandboxReady = true;
    if (this.firstRunAt === undefined && this.containers.some((worker) => worker.running)) {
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
      this.failure = evictionOf(this.context.pod);
      this.context.record(warning(this.failure.reason, this.failure.message));
      for (const worker of this.containers) worker.evict();
      this.stop(0);
    });
  }

  private async initialize(): Promise<boolean> {
    for (const worker of this.init) {
      if (this.isStopping()) return false;
      if (worker.role === 'init') {
        await worker.runToCompletion();
        if (!worker.hasSucceeded) return false;
        continue;
      }
      await new Promise<void>((resolve) => {
        this.onSidecarChange = () => {
          if (worker.hasStarted || this.isStopping()) resolve();
        };
        this.sidecars.set(worker, worker.runToCompletion());
      });
    }
    return !this.isStopping();
  }

  /**
   * Stops the containers. `runToCompletion` stops sidecars last, unless the grace period ends
   * first.
   */
  private stop(gracePeriodSeconds: number): void {
    const killAt = Date.now() + gracePeriodSeconds * 1000;
    if (killAt >= (this.killAt ?? Infinity)) return;
    this.killAt = killAt;
    for (const worker of this.containers) {
      if (worker.role !== 'sidecar') worker.stop(gracePeriodSeconds);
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

/**
 * The reason for a scripted eviction: the Pod's ephemeral-storage limit if it has one, or else the
 * Node's memory pressure.
 */
function evictionOf({ spec }: Pod): PodFailure & { readonly isDisruption: boolean } {
  const limited = spec.containers.find(({ resources }) => resources?.limits?.['ephemeral-storage']);
  const limit = limited?.resources?.limits?.['ephemeral-storage'];
  // A kubelet's messages end in a space.
  const message = limit
    ? `Pod ephemeral local storage usage exceeds the total limit of containers ${limit}. `
    : 'The node was low on resource: memory. ';
  return { reason: 'Evicted', message, isDisruption: !limit };
}
