// `headway suspend` and `headway resume`.
import { messageOf } from '@headway-k8s/core/internal';
import {
  setSuspension,
  withConnection,
  type ClusterOptions,
  type SuspensionResult,
  type SuspensionVerb,
  type Target,
} from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import type { OutputOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import type { Terminal } from '../terminal/terminal.js';
import { printable } from '../terminal/text.js';

export type SuspendOptions = ClusterOptions & OutputOptions;

function sentenceFor(
  verb: SuspensionVerb,
  { object: { kind, name }, changed, workload }: SuspensionResult,
): string {
  const title = `${kind.toLowerCase()}/${name}`;
  if (!changed) return `${title} is ${verb === 'suspend' ? 'already' : 'not'} suspended`;
  if (verb === 'resume') return `${title} resumed${workload ? ': it is back in its queue' : ''}`;
  return `${title} suspended${workload ? `: Workload ${workload} is deactivated` : ''}`;
}

/** Gives the exit code. As with kubectl, one that fails does not stop the rest. */
export function suspendOrResume(
  verb: SuspensionVerb,
  targets: readonly Target[],
  options: SuspendOptions,
  { out, err }: Terminal,
): Promise<number> {
  return withConnection(options, async (connection) => {
    const results: SuspensionResult[] = [];
    for (const target of targets) {
      try {
        const result = await setSuspension(connection, verb, target);
        results.push(result);
        if (!options.output) out.write(`${printable(sentenceFor(verb, result))}\n`);
      } catch (error) {
        const text = `cannot ${verb} ${target.kind ? `${target.kind}/` : ''}${target.name}: ${messageOf(error)}`;
        err.write(`headway: ${printable(text)}\n`);
      }
    }
    if (options.output) out.write(serialise({ format: 1, results }, options.output));
    return results.length === targets.length ? ExitCode.ok : ExitCode.error;
  });
}
