import { ClusterQueue, Cohort, LocalQueue } from '@headway-k8s/api';
import { UserError } from '@headway-k8s/core/runtime';
import type { Connection } from '../cluster/connection.js';
import { isForbidden, mergeUnseen, readOnce, unseenIn } from '../cluster/reader.js';
import { treeOf, type QueueNode } from './tree.js';
import { clusterQueueOf } from './visibility.js';

export interface QueueList {
  readonly roots: readonly QueueNode[];
  /** What could not be read. */
  readonly unseen: readonly string[];
}

/** For someone who may not list ClusterQueues. `isAll` is false if any of them stays unseen. */
async function clusterQueuesOf(connection: Connection, localQueues: readonly LocalQueue[]) {
  const oneEach = new Map(localQueues.map((queue) => [queue.spec?.clusterQueue, queue]));
  oneEach.delete(undefined);
  const reads = await Promise.all(
    [...oneEach.values()].map((one) => clusterQueueOf(connection, one)),
  );
  const found = reads.filter((queue) => queue !== undefined);
  return { found, isAll: found.length === reads.length };
}

/** Every cohort and ClusterQueue, with the LocalQueues of one namespace or of all. */
export async function listQueues(connection: Connection, namespace?: string): Promise<QueueList> {
  const absence = connection.discovery.notInstalled(ClusterQueue);
  if (absence) throw new UserError(`cannot show queues: ${absence.message}`);
  const reader = readOnce(connection);
  const [cohorts, clusterQueues, localQueues] = await Promise.all([
    reader.list(Cohort),
    reader.list(ClusterQueue),
    reader.list(LocalQueue, { namespace }),
  ]);
  const unseen = unseenIn([cohorts, clusterQueues, localQueues]);
  const isWhole = !clusterQueues.unseen;
  if (!isWhole && localQueues.unseen)
    throw new UserError(`cannot list any kind of queue: ${mergeUnseen(unseen).join('; ')}`);
  const own = isWhole ? undefined : await clusterQueuesOf(connection, localQueues.found);
  const roots = treeOf({
    cohorts: cohorts.found,
    clusterQueues: (own ?? clusterQueues).found,
    localQueues: localQueues.found,
    isWhole,
  });
  // Someone who asks about one namespace and sees all of its queues has missed nothing.
  const isAnswered = namespace !== undefined && own?.isAll && unseen.every(isForbidden);
  return { roots, unseen: isAnswered ? [] : unseen };
}
