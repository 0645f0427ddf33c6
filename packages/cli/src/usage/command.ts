import { parseDuration } from '@headway-k8s/core';
import { USAGE_GROUPINGS } from '@headway-k8s/inspect';
import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  allNamespacesOption,
  filled,
  outputOption,
  withClusterOptions,
} from '../kubectl/options.js';
import { inTerminal } from '../terminal/terminal.js';
import { usage, type UsageOptions } from './usage.js';

const DAY_MS = 86_400_000;
const MAX_DAYS = 3650;

function period(text: string): number {
  const [, count = '0', unit, rest = ''] = /^(?:(\d+)([dw]))?(.*)$/.exec(text) ?? [];
  const ms = Number(count) * (unit === 'w' ? 7 : 1) * DAY_MS + (parseDuration(rest || '0') ?? NaN);
  if (ms >= 1000 && ms <= MAX_DAYS * DAY_MS) return ms;
  throw new InvalidArgumentError('It must be like 12h, 7d or 4w, and at most ten years.');
}

export function addUsageCommand(headway: Command): void {
  withClusterOptions(headway.command('usage'), 'default: all that you may see')
    .description('show where the GPU-hours of queued jobs went')
    .addOption(allNamespacesOption('every namespace, or an error if you may not see them all'))
    .addOption(
      new Option('--since <period>', 'how far back to look')
        .argParser(period)
        .default(7 * DAY_MS, '7d'),
    )
    .addOption(
      new Option('--by <what>', 'what gets a row').choices(USAGE_GROUPINGS).default('namespace'),
    )
    .addOption(
      new Option('--prometheus <address>', 'a URL, or namespace/service:port in the cluster')
        .argParser(filled)
        .env('HEADWAY_PROMETHEUS'),
    )
    .addOption(outputOption('csv'))
    .action((options: UsageOptions) => inTerminal((terminal) => usage(options, terminal)));
}
