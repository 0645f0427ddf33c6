// The arguments of `headway jobs` that choose rows and columns.
import { STATES, type State } from '@headway-k8s/inspect';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { filled, withoutEquals } from '../kubectl/options.js';
import { parseSelector } from '../kubectl/selector.js';

/** A flag that takes several values, with commas between them or by being repeated. */
const listOf =
  <T>(parse: (text: string) => T) =>
  (text: string, earlier: readonly T[] = []): T[] => [
    ...earlier,
    ...withoutEquals(text).split(',').map(parse),
  ];

function state(text: string): State {
  const found = STATES.find((one) => one.toLowerCase() === text.toLowerCase());
  if (found) return found;
  throw new InvalidArgumentError(`Choose from ${STATES.join(', ')}.`);
}

export function withJobFilters(command: Command): Command {
  return command
    .argument('[name]', 'only those with this in their name')
    .option('-l, --selector <labels>', 'only those with these labels, as for kubectl', (text) =>
      parseSelector(withoutEquals(text)),
    )
    .addOption(
      new Option('--state <states>', 'only those in these states')
        .choices(STATES)
        .argParser(listOf(state)),
    )
    .option('--queue <names>', 'only those in these LocalQueues', listOf(filled))
    .option('--kind <kinds>', 'only those of these kinds', listOf(filled))
    .option('-L, --label-columns <labels>', 'add a column for each label', listOf(filled));
}
