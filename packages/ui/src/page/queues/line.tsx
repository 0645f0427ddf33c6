import type { JobSummary } from '@headway-k8s/inspect';
import { Link } from 'wouter';
import { jobLink, viewLink } from '../data/links.js';
import { Elapsed } from '../parts/time.js';
import { inWords, number, ordinal, plural } from '../text/format.js';

const MAX_SHOWN = 5;

interface Props {
  /** In order. Undefined while they load. */
  readonly jobs?: readonly JobSummary[];
  /** How many wait in all, in any namespace. */
  readonly pending: number;
  readonly namespace: string;
}

export function Line({ jobs, pending, namespace }: Props) {
  if (!jobs) return null;
  const elsewhere = pending - jobs.length;
  if (jobs.length === 0 && elsewhere <= 0)
    return <p className="line small">Nothing waits in line.</p>;
  return (
    <div className="line">
      <ol aria-label="In line">
        {jobs.slice(0, MAX_SHOWN).map((job) => (
          <li key={job.uid}>
            <span className="place">{job.position ? ordinal(job.position) : '–'}</span>
            <Link href={jobLink(job)}>{job.name}</Link>
            <span className="amount">{plural(job.gpus, 'GPU')}</span>
            {job.waits[0] && (
              <span className="small" title={job.waits[0].message}>
                {inWords(job.waits[0].reason)} · <Elapsed at={job.waits[0].since} />
              </span>
            )}
          </li>
        ))}
      </ol>
      {jobs.length > MAX_SHOWN && (
        <Link href={viewLink('/jobs', namespace, { state: 'Queued' })}>
          {number(jobs.length - MAX_SHOWN)} more
        </Link>
      )}
      {elsewhere > 0 && <p className="small">{plural(elsewhere, 'job')} not shown here.</p>}
    </div>
  );
}
