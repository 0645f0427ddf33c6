import { setTimeout as sleep } from 'node:timers/promises';
import { mergeUnseen, watchJobs, type Connection } from '@headway-k8s/inspect';
import type { JobUpdate } from '../protocol.js';

/** Each update summarises every job, so in a busy cluster the changes of this long share one. */
const PAUSE_MS = 800;

/**
 * Every job, and then what changes. It ends in an outage, or once no kind can be read, as when a
 * token expires, so that the page asks anew and learns the cause.
 */
export async function* jobUpdates(
  connection: Connection,
  namespace: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<JobUpdate> {
  const lists = watchJobs(connection, { namespace }, signal);
  for await (const { changes, moved, unseen, isBlind } of lists) {
    if (isBlind || unseen.some((what) => what.startsWith('the cluster: '))) return;
    yield {
      changed: [...changes.flatMap(({ type, job }) => (type === 'DELETED' ? [] : job)), ...moved],
      removed: changes.flatMap(({ type, job }) => (type === 'DELETED' ? job.uid : [])),
      unseen: mergeUnseen(unseen),
    };
    await sleep(PAUSE_MS);
  }
}
