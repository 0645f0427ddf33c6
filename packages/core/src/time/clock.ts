import { setMaxListeners } from 'node:events';

export type Cancel = () => void;

/** The runtime's only source of time, so that a simulation can replace it. */
export interface Clock {
  /** Milliseconds since the epoch. It can jump. */
  now(): number;
  /** Milliseconds that only ever advance, for durations. */
  monotonic(): number;
  /**
   * Milliseconds of CPU that the process has used. A virtual clock leaves it out, to stay
   * deterministic.
   */
  cpuTime?(): number;
  /** A delay of 0 still lets pending I/O run first. */
  after(ms: number, callback: () => void): Cancel;
}

/** Node fires a timer at once if its delay is longer than this. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  cpuTime() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000;
  },
  after(ms, callback) {
    if (ms <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    let timer: NodeJS.Timeout;
    const arm = (left: number): void => {
      const next = left > MAX_TIMER_MS ? () => arm(left - MAX_TIMER_MS) : callback;
      timer = setTimeout(next, Math.min(left, MAX_TIMER_MS));
    };
    arm(ms);
    return () => clearTimeout(timer);
  },
};

/** The longest that a jump of the wall clock can delay `at`. */
const WALL_CLOCK_CHECK_MS = 30_000;

/** Calls back at a wall-clock time, and never before it. */
export function at(clock: Clock, time: number, callback: () => void): Cancel {
  let cancel: Cancel;
  const arm = (): void => {
    const left = Math.min(time - clock.now(), WALL_CLOCK_CHECK_MS);
    cancel = clock.after(left, () => (clock.now() >= time ? callback() : arm()));
  };
  arm();
  return () => cancel();
}

/** Ends early, without an error, when the signal aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) {
      resolve();
      return;
    }
    const finish = (): void => {
      cancel();
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const cancel = clock.after(ms, finish);
    signal?.addEventListener('abort', finish);
  });
}

/** An AbortController whose signal may have any number of listeners without a warning. */
export function sharedAbort(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
