// Runs a Pod by its job's script, and reports it as a kubelet would.
import { hasStopped, isDeleting, type Stored } from '../model/objects.js';
import type { World } from '../world.js';
import { backOff, endContainer, startContainer, statusOf } from './pod-status.js';
import type { ContainerState, PodState } from './pod-status.js';
import type { Ray } from './ray.js';
import { BAD_NODE, scriptOf, SIDECAR } from './script.js';

const BY = 'kubelet';
const SUBMITTER = 'ray-job-submitter';
const MAX_SUBMITTER_MISSES = 5;
const RESTART_BACKOFF_MS = 10_000;

const isMain = ({ name }: ContainerState) => name !== SIDECAR;
const restarts = ({ spec }: Stored) => spec?.['restartPolicy'] !== 'Never';

export class Kubelet {
  readonly lostNodes = new Set<string>();
  private readonly podStates = new Map<string, PodState>();

  constructor(
    private readonly world: World,
    private readonly ray: Ray,
  ) {
    const stop = world.batching(50, 3000, (pod) => this.stop(pod));
    const expire = world.batching(50, 3000, (pod) => {
      if (this.isReachable(pod) && !hasStopped(pod)) this.kill(pod, 143);
    });
    world.store.listeners.add(({ before, after, isGone }) => {
      if (after.kind !== 'Pod' || isGone || !after.spec?.nodeName) return;
      if (isDeleting(after)) stop(after);
      else if (after.spec['activeDeadlineSeconds'] && !hasStopped(after)) expire(after);
      else if (!before?.spec?.nodeName) this.later(after, 100, 2500, (pod) => this.pull(pod));
    });
  }

  /** Ends every container, as an eviction or an OOM kill does. */
  kill(pod: Stored, exitCode: number): void {
    const state = this.stateOf(pod);
    for (const one of state.containers) endContainer(one, exitCode, this.world.time.stamp());
    state.hasEnded = true;
    this.report(pod);
  }

  /** Brings a lost Node back, with every Pod that ran on it dead. */
  recover(node: string): void {
    this.lostNodes.delete(node);
    for (const pod of this.podsOn(node)) {
      if (isDeleting(pod)) this.stop(pod);
      else if (!hasStopped(pod)) this.kill(pod, 137);
    }
  }

  /** Reboots a Node too quickly for it to count as lost. Returns whether any Pod ran on it. */
  reboot(node: string): boolean {
    const pods = this.podsOn(node).filter(
      (pod) => pod.status?.phase === 'Running' && !isDeleting(pod) && this.isReachable(pod),
    );
    for (const pod of pods) {
      const state = this.stateOf(pod);
      for (const one of state.containers)
        endContainer(one, 255, this.world.time.stamp(), 'Unknown');
      state.boot++;
      state.hasSandbox = false;
      state.hasEnded = !restarts(pod);
      this.report(pod);
      this.later(pod, 1000, 20_000, (now) => this.start(now));
    }
    return pods.length > 0;
  }

  isReachable({ spec }: Stored): boolean {
    return !this.lostNodes.has(spec?.nodeName ?? '');
  }

  private podsOn(node: string): Stored[] {
    return this.world.store.list('Pod').filter(({ spec }) => spec?.nodeName === node);
  }

  private later(pod: Stored, minMs: number, maxMs: number, step: (pod: Stored) => void): void {
    const { boot } = this.stateOf(pod);
    this.world.soon(minMs, maxMs, () => {
      const current = this.world.store.current(pod);
      const isLive = current && !hasStopped(current) && !isDeleting(current);
      if (isLive && this.isReachable(current) && this.stateOf(pod).boot === boot) step(current);
    });
  }

  private pull(pod: Stored): void {
    const { flaw, pullMs } = scriptOf(this.world.rootOf(pod));
    const state = this.stateOf(pod);
    if (flaw === 'image' || (flaw === 'image on one Node' && pod.spec?.nodeName === BAD_NODE)) {
      for (const one of state.containers) one.waiting = 'ImagePullBackOff';
      this.report(pod);
    } else if (pullMs) {
      // The Warning outlives its cause, and only the later Event shows that.
      this.report(pod);
      this.record(pod, 'Warning', 'FailedCreatePodSandBox');
      this.later(pod, 1000, 3000, (now) => this.record(now, 'Normal', 'Pulling'));
      this.later(pod, pullMs, pullMs, (now) => this.start(now));
    } else {
      this.start(pod);
    }
  }

  /** Starts each container that is not running. */
  private start(pod: Stored): void {
    const { world } = this;
    const job = world.rootOf(pod);
    const { runMs, failOdds, flaw, sidecar } = scriptOf(job);
    const state = this.stateOf(pod);
    const started = state.containers.filter(
      (one) => !one.startedAt && (isMain(one) || !state.hasSandbox),
    );
    state.hasSandbox = true;
    for (const one of started) startContainer(one, world.time.stamp());
    this.report(pod);

    this.later(pod, 500, 3000, (now) => {
      for (const one of started.filter(({ startedAt }) => startedAt)) {
        one.isReady = isMain(one) ? flaw !== 'never ready' : sidecar !== 'crashes';
        if (one.isReady || isMain(one)) continue;
        endContainer(one, 1, world.time.stamp());
        if (restarts(now)) backOff(one);
      }
      this.report(now);
    });
    const isSshd = job.kind === 'MPIJob' && pod.metadata.name.includes('-worker-');
    const runsForEver = isSshd || flaw === 'hangs' || flaw === 'never ready' || runMs === Infinity;
    if (started.some(({ name }) => name === SUBMITTER)) this.submit(pod, job, 0);
    else if (pod.metadata.labels?.['ray.io/node-type'] === 'redis-cleanup')
      this.later(pod, 1000, 5000, (now) => this.exit(now, isMain, 0));
    else if (!job.kind.startsWith('Ray') && !runsForEver)
      this.later(pod, runMs, runMs * 1.2, (now) => {
        const failure = world.dice.chance(failOdds) ? world.dice.pick([1, 137]) : 0;
        this.exit(now, isMain, flaw === 'always fails' ? 137 : failure);
      });
  }

  /** Ends the chosen containers by themselves, and does what the Pod's restart policy says. */
  private exit(pod: Stored, isChosen: typeof isMain, exitCode: number): void {
    const { time } = this.world;
    const state = this.stateOf(pod);
    const { containers } = state;
    for (const one of containers.filter(isChosen)) endContainer(one, exitCode, time.stamp());
    if (exitCode !== 0 && pod.spec?.['restartPolicy'] === 'OnFailure') {
      containers.filter(isChosen).forEach(backOff);
      this.later(pod, RESTART_BACKOFF_MS, RESTART_BACKOFF_MS, (now) => this.start(now));
    } else if (containers.filter(isMain).every(({ exit }) => exit)) {
      if (scriptOf(this.world.rootOf(pod)).sidecar !== 'runs on')
        for (const one of containers) endContainer(one, 0, time.stamp());
      state.hasEnded = containers.every(({ exit }) => exit);
    }
    this.report(pod);
  }

  /**
   * Simulates a Ray submitter. `job` is the version from when the Pod started, as its arguments
   * would be.
   */
  private submit(pod: Stored, job: Stored, misses: number): void {
    this.later(pod, 200, misses > 0 ? 3000 : 2000, (now) => {
      const { rayClusterName, jobId = '' } = job.status ?? {};
      const head = this.ray.headOf(rayClusterName);
      const dies = scriptOf(job).flaw === 'submitter dies' || misses >= MAX_SUBMITTER_MISSES;
      const state = dies ? 'FAILED' : head && this.ray.ensure(head, jobId).status;
      // The job never ends, so stop polling to let the run settle.
      if (state === 'RUNNING' && scriptOf(job).flaw === 'hangs') return;
      if (!state || state === 'RUNNING') this.submit(now, job, state ? 0 : misses + 1);
      else this.exit(now, ({ name }) => name === SUBMITTER, state === 'FAILED' ? 1 : 0);
    });
  }

  private stop(pod: Stored): void {
    if (!this.isReachable(pod)) return;
    if (!hasStopped(pod)) this.kill(pod, 143);
    this.world.store.delete(pod, { gracePeriodSeconds: 0 }, BY);
  }

  private stateOf({ metadata: { uid }, spec }: Stored): PodState {
    const state = this.podStates.get(uid) ?? {
      containers: (spec?.containers ?? []).map(({ name, image }) => ({
        name,
        image,
        waiting: 'ContainerCreating',
        restartCount: 0,
        isReady: false,
      })),
      hasSandbox: false,
      hasEnded: false,
      boot: 0,
    };
    this.podStates.set(uid, state);
    return state;
  }

  private record(
    { kind, metadata: { name, namespace, uid } }: Stored,
    type: string,
    reason: string,
  ) {
    const { store, time } = this.world;
    const event = {
      metadata: { generateName: `${name}.`, namespace },
      involvedObject: { kind, name, namespace, uid },
      type,
      reason,
      message: reason,
      lastTimestamp: time.stamp(),
    };
    store.create('Event', event, BY);
  }

  private report(pod: Stored): void {
    const { store, time } = this.world;
    const status = statusOf(this.stateOf(pod), store.current(pod)?.status, time.stamp());
    store.patch(pod, { status }, BY, { ofStatus: true });
  }
}
