import { ClusterQueue, Cohort, LocalQueue } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { withConnection, type Connection } from '../inspect/connection.js';
import { ExitCode } from '../inspect/exit-codes.js';
import type { ListOptions } from '../inspect/options.js';
import { serialise } from '../inspect/output.js';
import { merged, readOnce, unseenIn } from '../inspect/reader.js';
import { remark, remarkUnseen, type Terminal } from '../inspect/terminal.js';
import { Table } from '../terminal/table.js';
import { rowsOf } from './rows.js';
import { treeOf } from './tree.js';

/** Someone who may not list ClusterQueues may still have been given their own by name. */
async function behind({ client }: Connection, localQueues: readonly LocalQueue[]) {
  const names = new Set(localQueues.flatMap(({ spec }) => spec?.clusterQueue ?? []));
  const reads = await Promise.allSettled(
    [...names].map((name) => client.get(ClusterQueue, { name })),
  );
  return reads.flatMap((read) => (read.status === 'fulfilled' ? (read.value ?? []) : []));
}

async function readQueues(connection: Connection, namespace: string | undefined) {
  const absence = connection.catalogue.notInstalled(ClusterQueue);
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
    throw new UserError(`cannot list any kind of queue: ${merged(unseen).join('; ')}`);
  const roots = treeOf({
    cohorts: cohorts.found,
    clusterQueues: isWhole ? clusterQueues.found : await behind(connection, localQueues.found),
    localQueues: localQueues.found,
    isWhole,
  });
  return { roots, unseen };
}

/** `headway queues`. Gives the exit code. */
export function queues(options: ListOptions, terminal: Terminal): Promise<number> {
  const { allNamespaces = false, output } = options;
  const { out } = terminal;
  return withConnection(options, async (connection) => {
    const namespace = allNamespaces ? undefined : connection.namespace;
    const { roots, unseen } = await readQueues(connection, namespace);
    const time = timestamp(connection.now());
    if (output) out.write(serialise({ format: 1, time, queues: roots, unseen }, output));
    else if (roots.length > 0) out.write(Table.on(out).format(rowsOf(roots, allNamespaces)));
    else remark(terminal, 'No queues found.');
    remarkUnseen(terminal, unseen);
    return unseen.length > 0 ? ExitCode.unknown : ExitCode.ok;
  });
}
