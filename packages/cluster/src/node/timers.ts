const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Calls back at `time`, however distant, and never earlier. Returns a function that cancels. */
export function at(time: number, callback: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const arm = () => {
    const delay = Math.min(Math.max(time - Date.now(), 0), MAX_TIMEOUT_MS);
    timer = setTimeout(() => (Date.now() >= time ? callback() : arm()), delay);
  };
  if (time !== Infinity) arm();
  return () => clearTimeout(timer);
}

/** Resolves with true at a time, or with false as soon as the signal aborts. */
export function sleepUntil(time: number, signal: AbortSignal): Promise<boolean> {
  if (signal.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const wake = () => {
      cancel();
      signal.removeEventListener('abort', wake);
      resolve(!signal.aborted);
    };
    const cancel = at(time, wake);
    signal.addEventListener('abort', wake);
  });
}

/** Lets several waiters sleep until something changes. */
export class Wakeups {
  private readonly sleepers = new Set<() => void>();

  /** Resolves at the next `wake`, or at `time`. */
  next(time = Infinity): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        cancel();
        this.sleepers.delete(wake);
        resolve();
      };
      const cancel = at(time, wake);
      this.sleepers.add(wake);
    });
  }

  /** Resolves once `deadline()` has passed. The deadline is read again after each `wake`. */
  async until(deadline: () => number): Promise<void> {
    while (Date.now() < deadline()) await this.next(deadline());
  }

  wake(): void {
    for (const wake of [...this.sleepers]) wake();
  }
}

const INITIAL_BACKOFF_SECONDS = 10;
const MAX_BACKOFF_SECONDS = 300;

/** A kubelet waits 10 s after one failure, 20 s after two, and so on. */
export function backoffSeconds(failures: number): number {
  return failures === 0
    ? 0
    : Math.min(INITIAL_BACKOFF_SECONDS * 2 ** (failures - 1), MAX_BACKOFF_SECONDS);
}
