import { InvalidArgumentError, type Command } from 'commander';
import { outputOption, withClusterOptions } from '../kubectl/options.js';
import { inTerminal } from '../terminal/terminal.js';
import type { CheckOptions } from './check.js';
import type { Gates } from './context.js';

function gates(text: string, earlier: Gates | undefined): Gates {
  const pairs = text.split(',').map((pair) => {
    const [, name, isOn] = /^\s*(\w+)=(true|false)\s*$/.exec(pair) ?? [];
    if (!name) throw new InvalidArgumentError('Write it as Name=true,Other=false.');
    return [name, isOn === 'true'] as const;
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

export function addCheckCommand(headway: Command): void {
  withClusterOptions(headway.command('check'))
    .summary('find mistakes in manifests, and jobs that could never be admitted; changes nothing')
    .description(
      'Find mistakes in manifests, offline. With -n, --context or --kubeconfig, also read that cluster, and say whether each queued job could ever be admitted.',
    )
    .argument('<file...>', 'YAML or JSON manifests, folders of them, or - for standard input')
    .option('--feature-gates <Name=true,...>', "the operators' gates to assume", gates)
    .option('--strict', 'fail for a warning too')
    .addOption(outputOption())
    .action((files: string[], options: CheckOptions) =>
      inTerminal(async ({ out }) => {
        // Imported here, so that no other command pays for building its schemas.
        const { check } = await import('./check.js');
        return check(files, options, out);
      }),
    );
}
