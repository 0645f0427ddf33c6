import type { Command } from 'commander';
import { outputOption, withClusterOptions } from '../kubectl/options.js';
import { inTerminal } from '../terminal/terminal.js';
import { nodes, type NodesOptions } from './nodes.js';

export function addNodesCommand(headway: Command): void {
  withClusterOptions(headway.command('nodes'), 'has no effect, as Nodes are in no namespace')
    .description('show the tree of blocks, racks and Nodes, with what is used and free')
    .addOption(outputOption())
    .action((options: NodesOptions) => inTerminal((terminal) => nodes(options, terminal)));
}
