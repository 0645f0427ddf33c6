// Runs a Pod by its job's script, and reports it as a kubelet would.
import { hasStopped, isDeleting, type Stored } from '../model/objects.js';
import type { World } from '../world.js';
import type { Ray } from './ray.js';
import { BAD_NODE, scriptOf } from './script.js';

const BY = 'kubelet';
const SUBMITTER = 'ray-job-submitter';
const MAX_SUBMITTER_MISSES = 5;

interface PodState {
  startedAt?: string;
  isReady: boolean;
  /** The exit of each container, by name. */
  readonly exits: Map<string, { readonly exitCode: number; readonly finishedAt: string }>;
}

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
      else if (!before?.spec?.nodeName) this.later(after, 100, 2500, (pod) => this.start(pod));
    });
  }

  /** Ends every container, as an eviction or an OOM kill does. */
  kill(pod: Stored, exitCode: number): void {
    for (const { name } of pod.spec?.containers ?? []) this.exit(pod, name, exitCode);
    this.report(pod);
  }

  /** Reboots a lost Node, which kills every Pod that ran on it. */
  recover(node: string): void {
    this.lostNodes.delete(node);
    for (const pod of this.world.store.list('Pod').filter(({ spec }) => spec?.nodeName === node)) {
      if (isDeleting(pod)) this.stop(pod);
      else if (!hasStopped(pod)) this.kill(pod, 137);
    }
  }

  isReachable({ spec }: Stored): boolean {
    return !this.lostNodes.has(spec?.nodeName ?? '');
  }

  private later(pod: Stored, minMs: number, maxMs: number, step: (pod: Stored) => void): void {
    this.world.soon(minMs, maxMs, () => {
      const current = this.world.store.current(pod);
      if (current && !hasStopped(current) && !isDeleting(current) && this.isReachable(current))
        step(current);
    });
  }

  private start(pod: Stored): void {
    const { world } = this;
    const job = world.rootOf(pod);
    const { runMs, failOdds, flaw } = scriptOf(job);
    const isStuck =
      flaw === 'image' || (flaw === 'image on one Node' && pod.spec?.nodeName === BAD_NODE);
    const podState = this.stateOf(pod);
    if (!isStuck) podState.startedAt = world.time.stamp();
    this.report(pod);
    if (isStuck) return;

    this.later(pod, 500, 3000, (now) => {
      podState.isReady = true;
      this.report(now);
    });
    if (pod.spec?.containers?.some(({ name }) => name === SUBMITTER)) this.submit(pod, job, 0);
    else if (!job.kind.startsWith('Ray') && flaw !== 'hangs' && runMs < Infinity)
      this.later(pod, runMs, runMs * 1.2, (now) =>
        this.kill(now, world.dice.chance(failOdds) ? world.dice.pick([1, 137]) : 0),
      );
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
      if (!state || state === 'RUNNING') {
        this.submit(now, job, state ? 0 : misses + 1);
        return;
      }
      this.exit(now, SUBMITTER, state === 'FAILED' ? 1 : 0);
      this.report(now);
    });
  }

  private stop(pod: Stored): void {
    if (!this.isReachable(pod)) return;
    if (!hasStopped(pod)) this.kill(pod, 143);
    this.world.store.delete(pod, { gracePeriodSeconds: 0 }, BY);
  }

  private exit(pod: Stored, container: string, exitCode: number): void {
    const { exits } = this.stateOf(pod);
    if (!exits.has(container))
      exits.set(container, { exitCode, finishedAt: this.world.time.stamp() });
  }

  private stateOf({ metadata: { uid } }: Stored): PodState {
    const podState = this.podStates.get(uid) ?? { isReady: false, exits: new Map() };
    this.podStates.set(uid, podState);
    return podState;
  }

  private report(pod: Stored): void {
    const { startedAt, isReady, exits } = this.stateOf(pod);
    const containerStatuses = (pod.spec?.containers ?? []).map(({ name, image }) => {
      const exit = exits.get(name);
      const state = exit
        ? { terminated: { ...exit, startedAt, reason: exit.exitCode ? 'Error' : 'Completed' } }
        : startedAt
          ? { running: { startedAt } }
          : { waiting: { reason: 'ImagePullBackOff' } };
      return { name, image, state, restartCount: 0, ready: isReady && !exit };
    });
    const ended = [...exits.values()].some(({ exitCode }) => exitCode) ? 'Failed' : 'Succeeded';
    const phase =
      exits.size === containerStatuses.length ? ended : startedAt ? 'Running' : 'Pending';
    const conditions = [{ type: 'Ready', status: isReady && exits.size === 0 ? 'True' : 'False' }];
    const status = { phase, conditions, containerStatuses, podIP: '192.0.2.2' };
    this.world.store.patch(pod, { status }, BY, { ofStatus: true });
  }
}
