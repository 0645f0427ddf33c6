import { timestamp } from '@headway-k8s/core';
import { listQueues, withConnection } from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import type { ListOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import { remark, remarkUnseen, type Terminal } from '../terminal/terminal.js';
import { Table } from '../terminal/table.js';
import { rowsOf } from './rows.js';

/** `headway queues`. Gives the exit code. */
export function queues(options: ListOptions, terminal: Terminal): Promise<number> {
  const { allNamespaces = false, output } = options;
  const { out } = terminal;
  return withConnection(options, async (connection) => {
    const namespace = allNamespaces ? undefined : connection.namespace;
    const { roots, unseen } = await listQueues(connection, namespace);
    const time = timestamp(connection.now());
    if (output) out.write(serialise({ format: 1, time, queues: roots, unseen }, output));
    else if (roots.length > 0) out.write(Table.on(out).format(rowsOf(roots, allNamespaces)));
    else remark(terminal, 'No queues found.');
    remarkUnseen(terminal, unseen);
    return unseen.length > 0 ? ExitCode.unknown : ExitCode.ok;
  });
}
