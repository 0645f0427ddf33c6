import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_PAUSE_MS = 50;
const MAX_PAUSE_MS = 400;
const CONSISTENT_PAUSE_MS = 200;

/** Repeats a check until it stops throwing. At the timeout, its last error is the test's. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 45_000): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, MAX_PAUSE_MS)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(pause);
    }
  }
}

/** Repeats a check for a while, to show that something does not happen. */
export async function consistently(check: () => unknown, forMs = 2000): Promise<void> {
  const deadline = performance.now() + forMs;
  for (;;) {
    await check();
    if (performance.now() > deadline) return;
    await sleep(CONSISTENT_PAUSE_MS);
  }
}
