const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Calls back at a time, however distant, and never before it. Gives a function that cancels. */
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

  /** Resolves once the time that `deadline` gives, asked again at each `wake`, has come. */
  async until(deadline: () => number): Promise<void> {
    while (Date.now() < deadline()) await this.next(deadline());
  }

  wake(): void {
    for (const wake of [...this.sleepers]) wake();
  }
}
