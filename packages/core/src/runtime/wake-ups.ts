import type { WakeReason, WakeUp } from '../cache/topics.js';
import type { WorkQueue } from '../queue/work-queue.js';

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

  constructor(
    private readonly key: string,
    private readonly queue: WorkQueue,
  ) {}

  now({ reason, priority }: WakeUp): void {
    this.reasons.add(reason);
    this.queue.add(this.key, priority);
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
  decided(reasons: Set<WakeReason>, decidedAt: number, wakeAt: number): void {
    for (const reason of this.reasons) reasons.add(reason);
    if (decidedAt >= this.validUntil) reasons.add('timer');
    if (decidedAt < this.validFrom) reasons.add('clock set back');
    this.validFrom = decidedAt;
    this.validUntil = wakeAt;
    this.at(wakeAt, 'timer');
  }
}

export const isOnlyAudit = (reasons: ReadonlySet<WakeReason>): boolean =>
  reasons.size === 1 && reasons.has('audit');
