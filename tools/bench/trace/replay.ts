// Plays the jobs' programs and the Nodes' faults, and keeps the ledgers. It knows nothing of a side.
import { setTimeout as sleep } from 'node:timers/promises';
import { JobSet, Workload } from '@headway-k8s/api';
import { controllerOf, isDeleting, Node, Pod } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import { eventually, podScript } from '@headway-k8s/testing';
import { Dice } from '@headway-k8s/testing/internal';
import type { Arena } from '../arena/arena.js';
import { has } from '../jobs/below.js';
import { jobSetOf, podsOf, TRACE_NODES } from './cluster.js';
import { Ledger, type Totals } from './ledger.js';
import type { Fault, TracedJob } from './window.js';

const OUT_OF_SERVICE = { key: 'example.com/out-of-service', effect: 'NoSchedule' };
/** How long a job lasts on a Node with a silent fault. */
const CRASH_MINUTES = [1, 10] as const;
/** The jobs that were already running have started once nothing has changed for this long. */
const SETTLED_MS = 5000;
/** They are submitted at the control plane's pace, so that no compressed timeout evicts them. */
const MAX_STARTING = 4;

interface PlayedJob {
  readonly traced: TracedJob;
  readonly ledger: Ledger;
  /** Its running Pods, by UID, less those of an attempt that is over. */
  readonly pods: Map<string, Pod>;
  /** Set while all its Pods work. Aborting it cancels what was to happen to them. */
  attempt?: AbortController;
}

const isWhole = ({ pods, traced }: PlayedJob) => pods.size === podsOf(traced);

export class Replay {
  failures = 0;
  private readonly jobs = new Map<string, PlayedJob>();
  /** The Pods whose program has exited, or waits for a rank that has. */
  private readonly over = new Set<string>();
  private readonly dice: Dice;
  private readonly ended = new AbortController();
  private startedAt?: number;
  private changedAt = performance.now();

  constructor(
    private readonly arena: Arena,
    jobs: readonly TracedJob[],
    private readonly faults: readonly Fault[],
    private readonly msPerHour: number,
    seed: number,
  ) {
    this.dice = new Dice(seed);
    for (const traced of jobs) {
      const ledger = new Ledger(traced.gpus, traced.hours);
      this.jobs.set(traced.name, { traced, ledger, pods: new Map() });
    }
    arena.onClose(() => this.ended.abort());
  }

  /** The hour of the window, which stands at 0 until `run`. */
  private get now(): number {
    return this.startedAt === undefined ? 0 : (performance.now() - this.startedAt) / this.msPerHour;
  }

  /** Submits the jobs that were running when the window began. */
  async prepare(): Promise<void> {
    await this.arena.watch(
      Pod,
      (pod) => this.seePod(pod as Pod, (pod as Pod).status?.phase === 'Running'),
      (pod) => this.seePod(pod as Pod, false),
    );
    await this.arena.watch(
      Workload,
      (workload) => this.seeWorkload(workload, !has('Finished')(workload)),
      (workload) => this.seeWorkload(workload, false),
    );
    const isStarting = (job: PlayedJob) => job.ledger.isReserved && !isWhole(job);
    for (const { traced } of [...this.jobs.values()].filter((job) => job.traced.arrival === 0)) {
      await this.submit(traced);
      do await sleep(50);
      while ([...this.jobs.values()].filter(isStarting).length > MAX_STARTING);
    }
    while (performance.now() < this.changedAt + SETTLED_MS) await sleep(500);
  }

  /** Gives the GPU-hours of all jobs at the window's end. */
  async run(hours: number): Promise<Totals> {
    this.startedAt = performance.now();
    for (const job of this.jobs.values()) {
      if (job.traced.arrival > 0) this.at(job.traced.arrival, () => this.submit(job.traced));
      this.startIfWhole(job);
    }
    for (const fault of this.faults) this.schedule(fault);
    await sleep(hours * this.msPerHour);
    this.ended.abort();
    const totals = [...this.jobs.values()].map(({ ledger }) => ledger.totalsAt(this.now));
    const sumOf = (key: keyof Totals) => totals.reduce((sum, one) => sum + one[key], 0);
    return { reserved: sumOf('reserved'), useful: sumOf('useful'), undone: sumOf('undone') };
  }

  private at(hour: number, step: () => unknown, unless?: AbortSignal): void {
    // Node's timers take at most 24 days.
    const delayMs = Math.min(Math.max(0, hour - this.now) * this.msPerHour, 2 ** 31 - 1);
    sleep(delayMs, undefined, { ref: false })
      .then(() => this.ended.signal.aborted || unless?.aborted || step())
      .catch(this.arena.fail);
  }

  /** A webhook may be down for a moment. */
  private submit(job: TracedJob) {
    return eventually(() => this.arena.client.create(JobSet, jobSetOf(job)));
  }

  private seeWorkload(workload: Workload, isLive: boolean): void {
    this.changedAt = performance.now();
    const job = this.jobs.get(controllerOf(workload)?.name ?? '');
    job?.ledger.reserve(isLive && has('QuotaReserved')(workload), this.now);
  }

  private seePod(pod: Pod, isRunning: boolean): void {
    this.changedAt = performance.now();
    const { uid, labels } = pod.metadata;
    const job = this.jobs.get(labels?.['jobset.sigs.k8s.io/jobset-name'] ?? '');
    if (!job || this.over.has(uid)) return;
    if (isRunning && !isDeleting(pod)) {
      job.pods.set(uid, pod);
      this.startIfWhole(job);
    } else if (job.pods.delete(uid) && job.attempt) {
      job.ledger.interrupt(this.now);
      this.endAttempt(job);
    }
  }

  private startIfWhole(job: PlayedJob): void {
    if (!isWhole(job) || job.attempt || this.startedAt === undefined) return;
    job.attempt = new AbortController();
    const finish = () => {
      job.ledger.finish();
      return Promise.all(this.endAttempt(job).map((pod) => this.exit(pod, 0)));
    };
    this.at(this.now + job.ledger.start(this.now), finish, job.attempt.signal);
    for (const fault of this.faults)
      if (fault.start <= this.now && this.now < fault.end) this.strike(job, fault);
  }

  /** Gives the Pods that it had. */
  private endAttempt(job: PlayedJob): Pod[] {
    const pods = [...job.pods.values()];
    for (const uid of job.pods.keys()) this.over.add(uid);
    job.pods.clear();
    job.attempt?.abort();
    job.attempt = undefined;
    return pods;
  }

  /** Has a job's Pod on a faulty Node crash: soon while the fault is silent, and then at once. */
  private strike(job: PlayedJob, fault: Fault): void {
    const { name } = TRACE_NODES[fault.node];
    const pod = [...job.pods.values()].find(({ spec }) => spec.nodeName === name);
    if (!pod || !job.attempt) return;
    const hour = Math.min(this.now + this.dice.between(...CRASH_MINUTES) / 60, fault.detected);
    const crash = () => {
      this.failures++;
      job.ledger.interrupt(this.now);
      this.endAttempt(job);
      return this.exit(pod, 1);
    };
    if (hour < fault.end) this.at(hour, crash, job.attempt.signal);
  }

  private schedule(fault: Fault): void {
    const { name } = TRACE_NODES[fault.node];
    const setService = (hour: number) => {
      const isOut = this.faults.some(
        ({ node, detected, end }) => node === fault.node && detected <= hour && hour < end,
      );
      const spec = { unschedulable: isOut, taints: isOut ? [OUT_OF_SERVICE] : null };
      return this.arena.client.patch(Node, { name }, { spec });
    };
    for (const hour of [fault.detected, fault.end]) this.at(hour, () => setService(hour));
    this.at(fault.start, () => {
      for (const job of this.jobs.values()) this.strike(job, fault);
    });
  }

  private async exit({ metadata }: Pod, exitCode: number): Promise<void> {
    const annotations = podScript({ runFor: '0s', exitCode });
    const patch = { metadata: { uid: metadata.uid, annotations } };
    await eventually(() =>
      this.arena.client.patch(Pod, metadata, patch).catch((error: unknown) => {
        // An operator may have deleted it already.
        if (!hasCode(error, 404)) throw error;
      }),
    );
  }
}
