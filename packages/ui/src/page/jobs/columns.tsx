import type { JobSummary } from '@headway-k8s/inspect';
import { createColumnHelper } from '@tanstack/react-table';
import { Link } from 'wouter';
import { jobLink } from '../data/links.js';
import { StateBadge } from '../parts/badge.js';
import { Elapsed } from '../parts/time.js';
import { inWords, number, ordinal, withoutUids } from '../text/format.js';

function Cause({
  job: {
    waits: [wait],
    failure,
    position,
  },
}: {
  readonly job: JobSummary;
}) {
  const cause = failure ?? wait;
  if (!cause) return null;
  return (
    <>
      <div>
        <strong>{inWords(cause.reason)}</strong>
        {wait && !failure && (
          <span className="faint">
            {position && ` · ${ordinal(position)} in line`}
            {' · '}
            <Elapsed at={wait.since} />
          </span>
        )}
      </div>
      <div className="small message" title={cause.message}>
        {withoutUids(cause.message)}
      </div>
    </>
  );
}

const count = (value: number | undefined) =>
  value ? number(value) : <span className="faint">–</span>;

const column = createColumnHelper<JobSummary>();

export const COLUMNS = [
  column.accessor('name', {
    header: 'Name',
    cell: ({ row: { original: job } }) => (
      <>
        <div>
          <Link href={jobLink(job)} title={job.name}>
            {job.name}
          </Link>
        </div>
        <div className="small">{job.kind}</div>
      </>
    ),
  }),
  column.accessor('namespace', { header: 'Namespace' }),
  column.accessor('state', {
    header: 'State',
    cell: ({ getValue }) => <StateBadge state={getValue()} />,
  }),
  column.display({ id: 'why', header: 'Why', cell: ({ row }) => <Cause job={row.original} /> }),
  column.accessor('queue', { header: 'Queue', cell: ({ getValue }) => getValue() ?? count(0) }),
  column.accessor('gpus', {
    header: 'GPUs',
    sortDescFirst: true,
    cell: ({ getValue }) => count(getValue()),
  }),
  column.accessor('priority', {
    header: 'Priority',
    sortDescFirst: true,
    cell: ({ row: { original: job } }) => job.priorityClass ?? job.priority?.toString() ?? count(0),
  }),
  column.accessor('restarts', {
    header: 'Restarts',
    sortDescFirst: true,
    cell: ({ getValue }) => count(getValue()),
  }),
  column.accessor('created', {
    id: 'age',
    header: 'Age',
    cell: ({ getValue }) => <Elapsed at={getValue()} />,
  }),
];
