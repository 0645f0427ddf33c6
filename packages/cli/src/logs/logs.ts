import { readLogs, withConnection, type Target } from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import { remark, type Terminal } from '../terminal/terminal.js';
import type { LogsOptions } from './options.js';
import { printerFor } from './printer.js';

/** `headway logs`. Gives the exit code. */
export function logs(target: Target, options: LogsOptions, terminal: Terminal): Promise<number> {
  const sink = {
    line: printerFor(terminal, options),
    note: (text: string) => remark(terminal, text),
  };
  return withConnection(options, async (connection) => {
    const { isWhole } = await readLogs(
      { connection, query: options, sink, signal: terminal.signal },
      target,
    );
    return isWhole ? ExitCode.ok : ExitCode.unknown;
  });
}
