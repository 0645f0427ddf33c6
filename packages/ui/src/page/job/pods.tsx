import type { PodDetails } from '@headway-k8s/inspect/details';
import { useState } from 'react';
import { Link } from 'wouter';
import { jobLink, nodeLink, withQuery, type JobAddress } from '../data/links.js';
import { Badge } from '../parts/badge.js';
import { Empty } from '../parts/states.js';
import { Table, type Column } from '../parts/table.js';
import { Elapsed } from '../parts/time.js';
import { number, plural } from '../text/format.js';

const PAGE = 100;
const TONES = { ready: 'good', unready: 'warn', succeeded: 'plain', failed: 'bad' } as const;

const columnsFor = (job: JobAddress): Column<PodDetails>[] => [
  {
    title: 'Pod',
    cell: ({ name }) => <Link href={withQuery(jobLink(job, 'logs'), { pod: name })}>{name}</Link>,
  },
  { title: 'Status', cell: ({ status, health }) => <Badge tone={TONES[health]}>{status}</Badge> },
  { title: 'Node', cell: ({ node }) => (node ? <Link href={nodeLink(node)}>{node}</Link> : '–') },
  { title: 'GPUs', look: 'number', cell: ({ gpus }) => number(gpus) },
  { title: 'Restarts', look: 'number', cell: ({ restarts }) => number(restarts) },
  { title: 'Age', look: 'number', cell: ({ created }) => <Elapsed at={created} /> },
];

export function NoPods() {
  return (
    <Empty title="It has no Pods">
      A job has none before it starts, while it is suspended, and once they are cleaned up.
    </Empty>
  );
}

export function Pods({
  job,
  pods,
}: {
  readonly job: JobAddress;
  readonly pods: readonly PodDetails[];
}) {
  const [limit, setLimit] = useState(PAGE);
  if (pods.length === 0) return <NoPods />;
  return (
    <div className="card">
      <Table
        label="Pods"
        columns={columnsFor(job)}
        rows={pods.slice(0, limit)}
        keyOf={({ name }) => name}
      />
      {pods.length > limit && (
        <p className="more">
          <button type="button" onClick={() => setLimit(4 * limit)}>
            Show more of its {plural(pods.length, 'Pod')}
          </button>
        </p>
      )}
    </div>
  );
}
