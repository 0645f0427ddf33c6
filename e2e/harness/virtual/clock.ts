import { syncBuiltinESMExports } from 'node:module';
import { install } from '@sinonjs/fake-timers';

const START = Date.UTC(2030, 5, 1);
const realImmediate = setImmediate;
const FAKED = [
  ...['Date', 'performance', 'setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate'],
  ...['setInterval', 'clearInterval'],
];

/** Replaces this process's clock with one that jumps to the next timer whenever all promises rest. */
export class VirtualClock {
  private readonly timers = install({ now: START, toFake: FAKED, shouldClearNativeTimers: true });
  private pauses = 0;
  private isStopped = false;

  constructor() {
    // For those who import `node:timers/promises`.
    syncBuiltinESMExports();
    const step = () => {
      if (this.isStopped) return;
      realImmediate(step);
      if (this.pauses === 0) this.timers.next();
    };
    realImmediate(step);
  }

  /** The clock as the simulator's parts read it. */
  readonly timeline = {
    get now() {
      return Date.now();
    },
    get elapsed() {
      return Date.now() - START;
    },
    stamp: (aheadMs = 0) => `${new Date(Date.now() + aheadMs).toISOString().slice(0, 19)}Z`,
    after: (ms: number, callback: () => void) => {
      if (ms === Infinity) return () => undefined;
      const timer = this.timers.setTimeout(callback, Math.min(Math.ceil(ms), 2 ** 31 - 1));
      return () => this.timers.clearTimeout(timer);
    },
  };

  /** Time stands still for real I/O, during which hours could otherwise pass. */
  async pausedFor<T>(work: () => Promise<T>) {
    this.pauses++;
    try {
      return await work();
    } finally {
      this.pauses--;
    }
  }

  stop() {
    this.isStopped = true;
    this.timers.uninstall();
    syncBuiltinESMExports();
  }
}
