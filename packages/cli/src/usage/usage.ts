import { Workload } from '@headway-k8s/api';
import { missingPermissions } from '@headway-k8s/core/internal';
import { readUsage, withConnection } from '@headway-k8s/inspect';
import type { Connection, UsageGrouping, UsageReport } from '@headway-k8s/inspect';
import type { ListOptions } from '../kubectl/options.js';
import { ExitCode } from '../terminal/exit-codes.js';
import { serialise } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { Table } from '../terminal/table.js';
import { remark, remarkUnseen, type Terminal } from '../terminal/terminal.js';
import { csvOf, tableOf } from './rows.js';

export interface UsageOptions extends Omit<ListOptions, 'output'> {
  readonly output?: ListOptions['output'] | 'csv';
  /** In milliseconds. */
  readonly since: number;
  readonly by: UsageGrouping;
  readonly prometheus?: string;
}

/** Undefined for all. Prometheus has its own rules about who sees what. */
async function namespaceFor(
  connection: Connection,
  { namespace, allNamespaces, prometheus }: UsageOptions,
) {
  if (namespace ?? allNamespaces ?? prometheus) return namespace;
  const missing = await missingPermissions(connection.client, [
    { kind: Workload, verbs: ['list'] },
  ]);
  return missing.length > 0 ? connection.namespace : undefined;
}

function describeSource(
  { source, from, total }: UsageReport,
  namespace: string | undefined,
): string {
  const where = namespace ? `namespace ${namespace}` : 'all namespaces';
  if (source === 'jobs')
    return `GPU-hours in ${where}, of the jobs that still exist and have held GPUs since ${from}, over their whole lives. Deleted jobs are missing: for the full history, give --prometheus.`;
  return total.reserved > 0
    ? `GPU-hours in ${where} since ${from}.`
    : `Prometheus has no GPU-hours in ${where} since ${from}. Does it scrape the queue operator?`;
}

/** `headway usage`. Gives the exit code. */
export function usage(options: UsageOptions, terminal: Terminal): Promise<number> {
  const { since: sinceMs, by, prometheus, output } = options;
  const { out } = terminal;
  return withConnection(options, async (connection) => {
    const namespace = await namespaceFor(connection, options);
    const report = await withProgress(
      terminal.err,
      connection,
      readUsage(connection, { namespace, sinceMs, by, prometheus }),
    );
    if (output === 'csv') out.write(csvOf(report));
    else if (output) out.write(serialise({ format: 1, namespace, ...report }, output));
    else out.write(Table.on(out).format(tableOf(report)));
    remark(terminal, describeSource(report, namespace));
    remarkUnseen(terminal, report.unseen);
    return report.unseen.length > 0 ? ExitCode.unknown : ExitCode.ok;
  });
}
