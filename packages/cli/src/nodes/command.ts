import type { Command } from 'commander';
import { outputOption, withClusterOptions } from '../kubectl/options.js';
import { inTerminal } from '../terminal/terminal.js';
import { clearNodes } from './clear.js';
import { nodes, type NodesOptions } from './nodes.js';

export function addNodesCommand(headway: Command): void {
  const command = withClusterOptions(
    headway.command('nodes'),
    'has no effect, as Nodes are in no namespace',
  )
    .description(
      'show the tree of blocks, racks and Nodes, with what is used and free, and the suspects',
    )
    .addOption(outputOption())
    .action((options: NodesOptions) => inTerminal((terminal) => nodes(options, terminal)));

  command
    .command('clear')
    .description('end the suspicion of Nodes, and discount their failures so far')
    .argument('<node...>')
    .configureHelp({ showGlobalOptions: true })
    .action((names: string[]) =>
      inTerminal((terminal) => clearNodes(names, command.opts<NodesOptions>(), terminal)),
    );
}
