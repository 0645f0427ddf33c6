import { fileURLToPath } from 'node:url';
import manifest from '@headway-k8s/cli/package.json' with { type: 'json' };
import { messageOf } from '@headway-k8s/core/internal';
import { runOperator } from '@headway-k8s/core/runtime';
import { isOperatorName, OPERATORS } from '@headway-k8s/inspect';
import { CommanderError } from 'commander';
import { commands } from '../commands.js';
import { addCompletion } from '../kubectl/completion.js';
import { commandFirst } from '../kubectl/options.js';
import { Interrupted } from '../terminal/interruption.js';
import { OPERATOR_COMMAND } from '../local/operator-command.js';
import { printable } from '../terminal/text.js';

const [command, name = '', ...flags] = process.argv.slice(2);
if (command === OPERATOR_COMMAND && isOperatorName(name)) {
  await runOperator(OPERATORS[name], flags);
} else {
  try {
    const words = commandFirst(process.argv.slice(2));
    const headway = commands(fileURLToPath(import.meta.url)).version(manifest.version);
    addCompletion(headway);
    await headway.parseAsync(words, { from: 'user' });
  } catch (error) {
    const isExplained = error instanceof CommanderError || error instanceof Interrupted;
    if (!isExplained) console.error(`headway: ${printable(messageOf(error))}`);
    process.exitCode = isExplained ? error.exitCode : 1;
  }
  // Work that was interrupted may still hold a connection or a timer.
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write('', resolve));
  }
  process.exit();
}
