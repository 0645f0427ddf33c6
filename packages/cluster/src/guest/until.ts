import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';

const POLL_MS = 200;
const PATIENCE_MS = 60_000;

/** Repeats a check until it is truthy. A `UserError` ends that at once; any other is the cause if it is late. */
export async function until(failure: string, isDone: () => Promise<unknown>) {
  let cause = '';
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(POLL_MS, true)) {
    try {
      if (await isDone()) return;
    } catch (error) {
      if (error instanceof UserError) throw error;
      cause = `: ${messageOf(error)}`;
    }
  }
  throw new UserError(failure + cause);
}
