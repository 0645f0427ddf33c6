import type { Command } from 'commander';
import { why, type WhyOptions } from '../why/why.js';
import { outputOption, withClusterOptions } from './options.js';
import { parseTarget, withTargetArguments } from './target.js';

/** The commands that work on the user's own cluster, with kubectl's habits. */
export function addInspectCommands(headway: Command): void {
  withClusterOptions(withTargetArguments(headway.command('why')))
    .description('say what a job waits for, and what to do about it; changes nothing')
    .addOption(outputOption())
    .action(async (first: string, second: string | undefined, options: WhyOptions) => {
      process.exitCode = await why(parseTarget(first, second), options);
    });
}
