import { setImmediate } from 'node:timers/promises';

interface Timer {
  readonly due: number;
  callback: (() => void) | undefined;
}

const EPOCH = Date.parse('2030-01-01T00:00:00Z');
const MAX_AT_ONE_INSTANT = 20_000;

/** Virtual time. One timer runs at a time, with every promise that it sets off. */
export class VirtualClock {
  elapsed = 0;
  wallOffset = EPOCH;
  /** Sorted so that the last timer is due first. */
  private timers: Timer[] = [];

  get now(): number {
    return this.wallOffset + this.elapsed;
  }

  /** The time in Kubernetes' format: RFC 3339, in whole seconds. */
  stamp(aheadMs = 0): string {
    return `${new Date(this.now + aheadMs).toISOString().slice(0, 19)}Z`;
  }

  after(ms: number, callback: () => void): () => void {
    const timer: Timer = { due: this.elapsed + Math.max(0, Math.ceil(ms)), callback };
    if (!Number.isFinite(timer.due)) return () => undefined;
    let low = 0;
    let high = this.timers.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.timers[middle]?.due ?? 0) > timer.due) low = middle + 1;
      else high = middle;
    }
    this.timers.splice(low, 0, timer);
    return () => (timer.callback = undefined);
  }

  /** Runs the timers of the next `ms`, and stops early once `isOver` returns true. */
  async run(ms: number, isOver: () => boolean = () => false): Promise<void> {
    const end = this.elapsed + ms;
    this.timers = this.timers.filter(({ callback }) => callback);
    await setImmediate();
    for (let atThisInstant = 0; !isOver();) {
      const timer = this.timers.at(-1);
      if (!timer || timer.due > end) break;
      this.timers.pop();
      if (!timer.callback) continue;
      atThisInstant = timer.due > this.elapsed ? 0 : atThisInstant + 1;
      if (atThisInstant > MAX_AT_ONE_INSTANT) throw new Error('timers are spinning');
      this.elapsed = timer.due;
      timer.callback();
      await setImmediate();
    }
    if (!isOver()) this.elapsed = end;
  }
}
