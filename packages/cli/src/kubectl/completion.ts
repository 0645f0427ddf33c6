// `headway completion SHELL`, and the hidden `headway complete` that its scripts call.
import { setTimeout as sleep } from 'node:timers/promises';
import tab from '@bomb.sh/tab/commander';
import { listJobs, withConnection, type JobSummary } from '@headway-k8s/inspect';
import { Command } from 'commander';
import { withClusterOptions } from './options.js';

/** A prompt must not hang on a cluster that does not answer. */
const MAX_WAIT_MS = 3000;

/** The jobs of the cluster and the namespace that the words so far name. */
async function jobsFor(words: readonly string[]): Promise<readonly JobSummary[]> {
  const flags = withClusterOptions(new Command())
    .exitOverride()
    .configureOutput({ writeErr: () => undefined });
  flags.parseOptions([...words]);
  return withConnection(flags.opts(), async (connection) => {
    const { jobs } = await listJobs(connection, { namespace: connection.namespace });
    return jobs;
  });
}

/** Call it once every other command has been added. */
export function addCompletion(headway: Command): void {
  const { commands } = tab(headway, { completionCommandName: 'completion' });
  const named = (name: string) => headway.commands.find((command) => command.name() === name);
  named('completion')?.description('print the script that completes commands, flags and jobs');
  named('complete')?.hook('preAction', async ({ args: [verb = '', ...words] }) => {
    const argument = commands.get(verb)?.arguments.get('job');
    const typed = words.at(-1);
    if (!argument || typed === undefined || typed.startsWith('-')) return;
    const listing = jobsFor(words.slice(0, -1)).catch(() => []);
    const jobs = await Promise.race([listing, sleep(MAX_WAIT_MS, [])]);
    argument.handler = (complete) => {
      for (const { kind, name, state } of jobs) {
        const title = `${kind.toLowerCase()}/${name}`;
        complete(title.startsWith(typed) ? title : name, state);
      }
    };
  });
}
