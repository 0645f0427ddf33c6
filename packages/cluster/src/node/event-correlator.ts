const SPAM_BURST = 25;
const SPAM_REFILL_MS = 300_000;
const MAX_SIMILAR = 10;
const SIMILAR_WITHIN_MS = 600_000;
const COMBINED = '(combined from similar events): ';

export interface Occurrence {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  /** Names a container of the Pod. */
  readonly fieldPath?: string;
}

/** The occurrences that share one Event. It is updated in place, so it can be a map key. */
export interface Series {
  latest: Occurrence;
  count: number;
  readonly firstAt: number;
  lastAt: number;
}

/** Counts, aggregates and filters the Events of one object, with a kubelet's limits. */
export class EventCorrelator {
  private readonly series = new Map<string, Series>();
  private readonly similar = new Map<string, { messages: Set<string>; lastAt: number }>();
  private readonly tokens = new Map<string, { left: number; at: number }>();

  /** Counts an occurrence, and returns its series unless the spam filter drops it. */
  observe(occurrence: Occurrence, now: number): Series | undefined {
    const { type, reason, message, fieldPath } = occurrence;
    const isCombined = this.shouldCombine(occurrence, now);
    const key = JSON.stringify(isCombined ? [type, reason] : [type, reason, message, fieldPath]);
    const latest = isCombined ? { type, reason, message: COMBINED + message } : occurrence;
    const series = this.series.get(key) ?? { latest, count: 0, firstAt: now, lastAt: now };
    this.series.set(key, Object.assign(series, { latest, count: series.count + 1, lastAt: now }));
    return this.takeToken(type, now) ? series : undefined;
  }

  private shouldCombine({ type, reason, message }: Occurrence, now: number): boolean {
    const key = `${type}/${reason}`;
    const known = this.similar.get(key);
    const isRecent = known && now - known.lastAt <= SIMILAR_WITHIN_MS;
    const messages = isRecent ? known.messages : new Set<string>();
    this.similar.set(key, { messages, lastAt: now });
    if (messages.size < MAX_SIMILAR - 1) messages.add(message);
    return !messages.has(message);
  }

  private takeToken(type: string, now: number): boolean {
    const { left, at } = this.tokens.get(type) ?? { left: SPAM_BURST, at: now };
    const available = Math.min(left + (now - at) / SPAM_REFILL_MS, SPAM_BURST);
    if (available < 1) return false;
    this.tokens.set(type, { left: available - 1, at: now });
    return true;
  }
}
