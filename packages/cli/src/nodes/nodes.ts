import { timestamp } from '@headway-k8s/core';
import { listNodes, withConnection, type ClusterOptions } from '@headway-k8s/inspect';
import type { OutputOptions } from '../kubectl/options.js';
import { ExitCode } from '../terminal/exit-codes.js';
import { serialise } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { Table } from '../terminal/table.js';
import { remark, remarkUnseen, type Terminal } from '../terminal/terminal.js';
import { rowsOf } from './rows.js';
import { describeSuspects } from './suspects.js';

export type NodesOptions = ClusterOptions & OutputOptions;

/** `headway nodes`. Gives the exit code. */
export function nodes(options: NodesOptions, terminal: Terminal): Promise<number> {
  const { out } = terminal;
  return withConnection(options, async (connection) => {
    const { items, unseen } = await withProgress(terminal.err, connection, listNodes(connection));
    const time = timestamp(connection.now());
    if (options.output) out.write(serialise({ format: 1, time, items, unseen }, options.output));
    else if (items.length > 0)
      out.write(Table.on(out).format(rowsOf(items)) + describeSuspects(items));
    else remark(terminal, 'No Nodes found.');
    remarkUnseen(terminal, unseen);
    return unseen.length > 0 ? ExitCode.unknown : ExitCode.ok;
  });
}
