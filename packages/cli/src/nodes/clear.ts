import { NodeHistory } from '@headway-k8s/api';
import { isDnsSubdomain, Node } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { withConnection, type Connection } from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import { serialise } from '../terminal/output.js';
import type { Terminal } from '../terminal/terminal.js';
import { printable } from '../terminal/text.js';
import type { NodesOptions } from './nodes.js';

/** Gives whether anything spoke against the Node. The time comes from the history, as this machine's clock may be wrong. */
async function clear({ client, discovery }: Connection, name: string): Promise<boolean> {
  if (!isDnsSubdomain(name) || !(await client.get(Node, { name })))
    throw new UserError('there is no such Node');
  const history = discovery.notInstalled(NodeHistory)
    ? undefined
    : await client.get(NodeHistory, { name });
  const times = (history?.spec.failures ?? []).map(({ failedAt }) => failedAt);
  const clearedAt = [...times, history?.status?.suspect?.since ?? ''].sort().at(-1) ?? '';
  if (clearedAt <= (history?.spec.clearedAt ?? '')) return false;
  await client.patch(NodeHistory, { name }, { spec: { clearedAt } });
  return true;
}

/** `headway nodes clear`. Gives the exit code. One Node that fails does not stop the rest. */
export function clearNodes(
  names: readonly string[],
  options: NodesOptions,
  { out, err }: Terminal,
): Promise<number> {
  return withConnection(options, async (connection) => {
    const results: { name: string; changed: boolean }[] = [];
    for (const name of names) {
      try {
        const changed = await clear(connection, name);
        results.push({ name, changed });
        if (!options.output)
          out.write(`node/${name} ${changed ? 'cleared' : 'has nothing to clear'}\n`);
      } catch (error) {
        err.write(`headway: ${printable(`cannot clear node/${name}: ${messageOf(error)}`)}\n`);
      }
    }
    if (options.output) out.write(serialise({ format: 1, results }, options.output));
    return results.length === names.length ? ExitCode.ok : ExitCode.error;
  });
}
