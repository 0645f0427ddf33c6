import { isIP } from 'node:net';
import type { UiOptions } from '@headway-k8s/ui';
import { InvalidArgumentError, type Command } from 'commander';
import { filled, withClusterOptions } from '../kubectl/options.js';
import { catchInterruptions, Interrupted, whenAborted } from '../terminal/interruption.js';
import { servePage } from './serve.js';

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.');
}

function address(text: string): string {
  if (isIP(text)) return text;
  throw new InvalidArgumentError('It must be an IP address.');
}

function headerName(text: string): string {
  if (/^[a-z][a-z\d-]*$/i.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of a header, such as Authorization.');
}

async function ui(options: Omit<UiOptions, 'pageFolder'>, self: string): Promise<void> {
  const { signal } = catchInterruptions();
  const link = await servePage(options, self, signal);
  console.error(
    options.tokenHeader
      ? `Serving the page. Each request must have its user's token in ${options.tokenHeader}.`
      : 'Open this link. Whoever has it acts with your rights, until Ctrl-C.',
  );
  console.log(link);
  await whenAborted(signal).catch((error: unknown) => {
    if (!(error instanceof Interrupted)) throw error;
  });
}

export function addUiCommand(headway: Command, self: string): void {
  withClusterOptions(headway.command('ui'), 'the one to show first (default: all, if you may)')
    .description('serve a web page of jobs, queues, Nodes and GPU-hours')
    .option('--port <number>', 'default: any free one', port)
    .option(
      '--prometheus <address>',
      'for the history of GPU-hours: a URL, or namespace/service:port',
      filled,
    )
    .option(
      '--token-header <name>',
      "behind a login proxy: the header with each user's token",
      headerName,
    )
    .option('--address <ip>', 'with --token-header: where to listen (default: 127.0.0.1)', address)
    .action((options: Omit<UiOptions, 'pageFolder'>) => ui(options, self));
}
