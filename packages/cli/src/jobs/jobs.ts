import { timestamp } from '@headway-k8s/core';
import {
  listJobs,
  mergeUnseen,
  watchJobs,
  withConnection,
  type Connection,
  type JobFilter,
  type JobList,
  type JobScope,
} from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import type { ListOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { remark, remarkUnseen, type Terminal } from '../terminal/terminal.js';
import { Table } from '../terminal/table.js';
import { headingFor, rowFor, type Layout } from './rows.js';

export interface JobsOptions extends Omit<ListOptions, 'output'>, JobFilter {
  readonly output?: ListOptions['output'] | 'wide';
  readonly labelColumns?: readonly string[];
  readonly watch?: boolean;
  readonly stuck?: boolean;
}

interface Listing {
  readonly connection: Connection;
  readonly scope: JobScope & Layout;
  readonly output: ListOptions['output'];
  readonly terminal: Terminal;
}

function remarkIfEmpty({ scope, output, terminal }: Listing, { jobs, others }: JobList): void {
  if (jobs.length > 0 || output) return;
  const where = scope.namespace ? `namespace ${scope.namespace}` : 'any namespace';
  const which = scope.stuck ? 'stuck ' : others.length > 0 ? 'matching ' : '';
  remark(terminal, `No ${which}jobs found in ${where}.`);
}

async function listOnce(listing: Listing): Promise<number> {
  const { connection, scope, output, terminal } = listing;
  const found = await withProgress(terminal.err, connection, listJobs(connection, scope));
  const { now, jobs, unseen } = found;
  remarkIfEmpty(listing, found);
  if (output) {
    terminal.out.write(serialise({ format: 1, time: timestamp(now), jobs, unseen }, output));
  } else if (jobs.length > 0) {
    const rows = jobs.map((job) => rowFor(scope, job, now));
    terminal.out.write(Table.on(terminal.out).format([headingFor(scope), ...rows]));
  }
  remarkUnseen(terminal, unseen);
  if (scope.stuck && jobs.length > 0) return ExitCode.waiting;
  return unseen.length > 0 ? ExitCode.unknown : ExitCode.ok;
}

function remarkOnUnseenChanges(
  terminal: Terminal,
  before: readonly string[],
  now: readonly string[],
) {
  const subjectOf = (what: string) => what.slice(0, what.indexOf(': '));
  const fresh = now.filter((what) => !before.includes(what));
  const back = before.map(subjectOf).filter((subject) => !now.map(subjectOf).includes(subject));
  remarkUnseen(terminal, fresh);
  for (const subject of mergeUnseen(back)) remark(terminal, `Can see ${subject} again.`);
}

/** As kubectl does it: the table, and then a row for each change. */
async function keepListing(listing: Listing): Promise<number> {
  const { connection, scope, output, terminal } = listing;
  const table = Table.on(terminal.out);
  const heading = [headingFor(scope)];
  let last: JobList | undefined;
  for await (const found of watchJobs(connection, scope, terminal.signal)) {
    const { now, unseen, changes } = found;
    if (!last) remarkIfEmpty(listing, found);
    if (output) {
      for (const change of changes) {
        const document = serialise({ format: 1, time: timestamp(now), ...change }, output);
        terminal.out.write(output === 'yaml' ? `---\n${document}` : document);
      }
    } else if (changes.length > 0) {
      const rows = changes.map(({ job }) => rowFor(scope, job, now));
      terminal.out.write(table.format([...heading.splice(0), ...rows]));
    }
    remarkOnUnseenChanges(terminal, last?.unseen ?? [], unseen);
    last = found;
  }
  return ExitCode.ok;
}

/** `headway jobs`. Gives the exit code. */
export function jobs(options: JobsOptions, terminal: Terminal): Promise<number> {
  const { allNamespaces, watch } = options;
  const isWide = options.output === 'wide';
  const output = options.output === 'wide' ? undefined : options.output;
  return withConnection(options, (connection) => {
    const scope = {
      ...options,
      isWide,
      namespace: allNamespaces ? undefined : connection.namespace,
    };
    const listing = { connection, scope, output, terminal };
    return watch ? keepListing(listing) : listOnce(listing);
  });
}
