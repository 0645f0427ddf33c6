// The flags of `kubectl logs`.
import { timestamp } from '@headway-k8s/core';
import { parseDuration } from '@headway-k8s/core/internal';
import type { ClusterOptions, LogQuery } from '@headway-k8s/inspect';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { filled, withoutEquals } from '../kubectl/options.js';

export interface LogsOptions extends ClusterOptions, LogQuery {
  readonly prefix?: boolean;
}

const atLeast = (least: number) => (text: string) => {
  if (/^-?\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
};

function span(text: string): number {
  const ms = parseDuration(text);
  if (ms) return ms;
  throw new InvalidArgumentError('It must be a duration such as 30s, 5m or 1h30m.');
}

function instant(text: string): string {
  const isWhole = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(text);
  if (isWhole && !Number.isNaN(Date.parse(text))) return timestamp(Date.parse(text));
  throw new InvalidArgumentError('It must be a time such as 2030-01-31T09:00:00Z.');
}

export function withLogsOptions(command: Command): Command {
  const options = [
    new Option('-f, --follow', 'go on, with new Pods and restarts too, until the job ends'),
    new Option('-c, --container <name>', "default: each Pod's default or first container")
      .argParser((text) => filled(withoutEquals(text)))
      .conflicts('allContainers'),
    new Option('--all-containers', 'every container, init containers too'),
    new Option('-p, --previous', 'the run before the last restart').conflicts('follow'),
    new Option('--tail <lines>', 'the last lines of each log (default: all)').argParser(
      atLeast(-1),
    ),
    new Option('--since <duration>', 'lines newer than this, such as 5m')
      .argParser(span)
      .conflicts('sinceTime'),
    new Option('--since-time <time>', 'lines from this RFC 3339 time on').argParser(instant),
    new Option('--timestamps', 'start each line with its time'),
    new Option('--limit-bytes <count>', 'the most to read of each log')
      .argParser(atLeast(1))
      .conflicts('follow'),
    new Option('--prefix', 'start each line with its Pod and container (default)'),
    new Option('--no-prefix', 'leave that out'),
    new Option('--max-log-requests <count>', 'logs to follow at a time (default: 64)').argParser(
      atLeast(1),
    ),
  ];
  for (const option of options) command.addOption(option);
  return command;
}
