import { ClusterQueue, Cohort, LocalQueue } from '@headway-k8s/api';
import { UserError } from '@headway-k8s/core/runtime';
import type { Connection } from '../cluster/connection.js';
import { mergeUnseen, readOnce, unseenIn } from '../cluster/reader.js';
import { treeOf, type QueueNode } from './tree.js';

export interface QueueList {
  readonly roots: readonly QueueNode[];
  /** What could not be read. */
  readonly unseen: readonly string[];
}

/** Someone who may not list ClusterQueues may still have been given their own by name. */
async function clusterQueuesOf({ client }: Connection, localQueues: readonly LocalQueue[]) {
  const names = new Set(localQueues.flatMap(({ spec }) => spec?.clusterQueue ?? []));
  const reads = await Promise.allSettled(
    [...names].map((name) => client.get(ClusterQueue, { name })),
  );
  return reads.flatMap((read) => (read.status === 'fulfilled' ? (read.value ?? []) : []));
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
  const roots = treeOf({
    cohorts: cohorts.found,
    clusterQueues: isWhole
      ? clusterQueues.found
      : await clusterQueuesOf(connection, localQueues.found),
    localQueues: localQueues.found,
    isWhole,
  });
  return { roots, unseen };
}
