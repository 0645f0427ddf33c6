import type { WakeReason, WakeUp } from '../cache/topics.js';
import type { WorkQueue } from '../queue/work-queue.js';
import type { Clock } from '../time/clock.js';
import type { Plan } from './decide.js';

/** Changes to an object's children are batched, to keep its decisions to this share of a core. */
const CPU_SHARE = 0.05;
/** The CPU time that they may take at once, so that a small job never waits. */
const BURST_CPU_MS = 100;
/** As in Kubernetes' Job controller. */
const MAX_BATCH_MS = 1000;

/**
 * Queues one object's passes, and records the reasons for each. A pass whose only reason is the audit
 * should find nothing to do: if it does, a wake-up was missed.
 */
export class WakeUps {
  /** The reasons that have come since the last pass began. */
  private reasons = new Set<WakeReason>(['first seen']);
  /** The reason of a repeat that the last pass asked for, whether or not its timer has fired. */
  private repeat?: WakeReason;
  /** The times at which the last decision would have had the same answers from `reached`. */
  private validFrom = -Infinity;
  private validUntil = Infinity;
  /** On the monotonic clock. */
  private batchesUntil = -Infinity;
  /** When the burst allowance will be full again. */
  private refilledAt = -Infinity;
  private lastCpuMs = 0;

  constructor(
    private readonly key: string,
    private readonly queue: WorkQueue,
    private readonly clock: Clock,
  ) {}

  now({ reason, priority }: WakeUp): void {
    this.reasons.add(reason);
    this.queue.add(this.key, priority);
  }

  /** Waits out the pause after a costly decision, so that one pass takes many changes together. */
  batched(wakeUp: WakeUp): void {
    const leftMs = this.batchesUntil - this.clock.monotonic();
    if (leftMs > 0) {
      this.reasons.add(wakeUp.reason);
      this.queue.addAfter(this.key, leftMs);
    } else this.now(wakeUp);
  }

  at(time: number, reason: WakeReason): void {
    this.queue.addAt(this.key, time, () => this.reasons.add(reason));
  }

  /** For a retry or a poll. An audit that comes first is only an early try, so it has this reason too. */
  repeatWithin(ms: number, reason: WakeReason): void {
    if (ms === Infinity) return;
    this.repeat = reason;
    this.queue.addAfter(this.key, ms, () => this.reasons.add(reason));
  }

  /** Gives the reasons so far, and drops the timer, which the pass will set again. */
  beginPass(): Set<WakeReason> {
    const { reasons, repeat } = this;
    if (repeat && isOnlyAudit(reasons)) reasons.add(repeat);
    this.reasons = new Set();
    this.repeat = undefined;
    this.queue.cancelTimer(this.key);
    return reasons;
  }

  /**
   * Sets the decision's timer, and adds to `reasons` what else the decision has seen: changes that
   * came while it fetched, and a time that has come although its timer has not fired yet.
   */
  decided(reasons: Set<WakeReason>, { view, cpuMs }: Pick<Plan, 'view' | 'cpuMs'>): void {
    const decidedAt = view.now();
    for (const reason of this.reasons) reasons.add(reason);
    if (decidedAt >= this.validUntil) reasons.add('timer');
    if (decidedAt < this.validFrom) reasons.add('clock set back');
    this.validFrom = decidedAt;
    this.validUntil = view.wakeAt;
    this.at(view.wakeAt, 'timer');
    // One decision can be slow by chance, as when the garbage collector runs in it.
    const costMs = Math.min(cpuMs, this.lastCpuMs);
    this.lastCpuMs = cpuMs;
    const now = this.clock.monotonic();
    const burstMs = BURST_CPU_MS / CPU_SHARE;
    const refilledAt = Math.max(this.refilledAt, now) + costMs / CPU_SHARE;
    this.refilledAt = Math.min(refilledAt, now + burstMs + MAX_BATCH_MS);
    this.batchesUntil = this.refilledAt - burstMs;
  }
}

export const isOnlyAudit = (reasons: ReadonlySet<WakeReason>): boolean =>
  reasons.size === 1 && reasons.has('audit');
