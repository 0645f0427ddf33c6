import type { Command } from 'commander';
import { jobs, type JobsOptions } from './jobs/jobs.js';
import { withJobFilters } from './jobs/filters.js';
import { logs } from './logs/logs.js';
import { withLogsOptions, type LogsOptions } from './logs/options.js';
import { addNodesCommand } from './nodes/command.js';
import { queues, type QueuesOptions } from './queues/queues.js';
import { suspendOrResume, type SuspendOptions } from './suspend/suspend.js';
import { addUsageCommand } from './usage/command.js';
import { why, type WhyOptions } from './why/why.js';
import {
  allNamespacesOption,
  filled,
  outputOption,
  withClusterOptions,
} from './kubectl/options.js';
import { parseTarget, parseTargets, withTargetArguments } from './kubectl/target-arguments.js';
import { inTerminal } from './terminal/terminal.js';

const SUSPENSIONS = [
  ['suspend', 'stop jobs until they are resumed; a queued one gives up its quota'],
  ['resume', 'start suspended jobs again; a queued one goes back in line'],
] as const;

/** The commands that work on the user's own cluster, with kubectl's habits. */
export function addInspectCommands(headway: Command): void {
  withClusterOptions(withTargetArguments(headway.command('why')))
    .description('say what a job waits for, and what to do about it; changes nothing')
    .addOption(outputOption())
    .action((first: string, second: string | undefined, options: WhyOptions) =>
      inTerminal(({ out }) => why(parseTarget(first, second), options, out)),
    );

  withJobFilters(withClusterOptions(headway.command('jobs')))
    .description('list jobs of every framework, with what each waits for')
    .addOption(allNamespacesOption('list those of every namespace'))
    .option('-w, --watch', 'go on, with a row for each change')
    .option('--stuck', 'only those that hold Pods or quota and have stalled, by GPU-hours')
    .addOption(outputOption('wide'))
    .action((name: string | undefined, options: JobsOptions) =>
      inTerminal((terminal) => jobs({ ...options, name }, terminal)),
    );

  withClusterOptions(headway.command('queues'))
    .description('show the tree of cohorts and queues, with what each uses and borrows')
    .addOption(allNamespacesOption('show the LocalQueues of every namespace'))
    .option(
      '--resource <name>',
      'only this one, or gpu, or all (default: GPUs, and what has run out)',
      filled,
    )
    .addOption(outputOption())
    .action((options: QueuesOptions) => inTerminal((terminal) => queues(options, terminal)));

  addNodesCommand(headway);
  addUsageCommand(headway);

  withLogsOptions(withClusterOptions(withTargetArguments(headway.command('logs'))))
    .description("print the logs of a job's Pods")
    .action((first: string, second: string | undefined, options: LogsOptions) =>
      inTerminal((terminal) => logs(parseTarget(first, second), options, terminal)),
    );

  for (const [verb, description] of SUSPENSIONS) {
    withClusterOptions(headway.command(verb))
      .description(description)
      .argument('<job...>', 'such as train or jobset/train, or a kind and then names')
      .addOption(outputOption())
      .action((words: string[], options: SuspendOptions) =>
        inTerminal((terminal) => suspendOrResume(verb, parseTargets(words), options, terminal)),
      );
  }
}
