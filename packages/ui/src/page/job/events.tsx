import type { JobEvent } from '@headway-k8s/inspect/details';
import type { JobAddress } from '../data/links.js';
import { useReply } from '../data/use-reply.js';
import { Badge } from '../parts/badge.js';
import { Answered, Empty, Unseen } from '../parts/states.js';
import { Table, type Column } from '../parts/table.js';
import { Elapsed } from '../parts/time.js';
import { number, plural } from '../text/format.js';

const PAUSE_MS = 10_000;

const COLUMNS: readonly Column<JobEvent>[] = [
  {
    title: 'Reason',
    cell: ({ reason, isWarning }) => (isWarning ? <Badge tone="warn">{reason}</Badge> : reason),
  },
  {
    title: 'Message',
    look: 'text',
    cell: ({ message, object }) => (
      <>
        {message}
        <div className="small">
          {object.kind} {object.name}
        </div>
      </>
    ),
  },
  { title: 'Count', look: 'number', cell: ({ count }) => number(count) },
  { title: 'Age', look: 'number', cell: ({ last }) => <Elapsed at={last} /> },
];

export function Events({ job }: { readonly job: JobAddress }) {
  return (
    <Answered answer={useReply('job/events', job, PAUSE_MS)} isPart>
      {({ events, podsLeftOut, unseen }) => (
        <>
          {events.length > 0 ? (
            <div className="card">
              <Table label="Events" columns={COLUMNS} rows={events} keyOf={({ uid }) => uid} />
            </div>
          ) : (
            <Empty title="No Events were found">Kubernetes usually keeps them for an hour.</Empty>
          )}
          {podsLeftOut > 0 && (
            <p className="small">The Events of {plural(podsLeftOut, 'other Pod')} are left out.</p>
          )}
          <Unseen what={unseen} />
        </>
      )}
    </Answered>
  );
}
