import { timestamp } from '@headway-k8s/core';
import {
  listQueues,
  withConnection,
  withResources,
  type ResourceChoice,
} from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import type { ListOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { remark, remarkUnseen, type Terminal } from '../terminal/terminal.js';
import { Table } from '../terminal/table.js';
import { rowsOf } from './rows.js';

export interface QueuesOptions extends ListOptions {
  readonly resource?: ResourceChoice;
}

/** `headway queues`. Gives the exit code. */
export function queues(options: QueuesOptions, terminal: Terminal): Promise<number> {
  const { allNamespaces = false, output, resource } = options;
  const { out } = terminal;
  return withConnection(options, async (connection) => {
    const namespace = allNamespaces ? undefined : connection.namespace;
    const { roots: whole, unseen } = await withProgress(
      terminal.err,
      connection,
      listQueues(connection, namespace),
    );
    const roots = withResources(whole, resource ?? (output ? 'all' : undefined));
    const time = timestamp(connection.now());
    if (output) out.write(serialise({ format: 1, time, queues: roots, unseen }, output));
    else if (roots.length > 0) out.write(Table.on(out).format(rowsOf(roots, allNamespaces)));
    else remark(terminal, 'No queues found.');
    remarkUnseen(terminal, unseen);
    return unseen.length > 0 ? ExitCode.unknown : ExitCode.ok;
  });
}
