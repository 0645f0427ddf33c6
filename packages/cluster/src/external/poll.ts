import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';

const POLL_MS = 50;
const TIMEOUT_MS = 60_000;

/**
 * Polls until `isDone` is truthy. A `UserError` is thrown at once. Any other error is retried, and
 * is quoted on a timeout.
 */
export async function pollUntil(failure: string, isDone: () => Promise<unknown>) {
  let cause = '';
  for (const end = Date.now() + TIMEOUT_MS; Date.now() < end; await sleep(POLL_MS, true)) {
    try {
      if (await isDone()) return;
    } catch (error) {
      if (error instanceof UserError) throw error;
      cause = `: ${messageOf(error)}`;
    }
  }
  throw new UserError(failure + cause);
}
