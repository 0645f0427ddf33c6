import type { JobSummary } from '@headway-k8s/inspect';
import { useMemo } from 'react';
import { Link } from 'wouter';
import type { Queue } from '../../protocol.js';
import { scopeOf, viewLink } from '../data/links.js';
import { useJobs } from '../data/use-jobs.js';
import { useReply } from '../data/use-reply.js';
import { sorted } from '../jobs/selection.js';
import { Legend } from '../parts/bar.js';
import { Answered, Empty, Unseen } from '../parts/states.js';
import { View } from '../parts/view.js';
import { inWords, number } from '../text/format.js';
import { Line } from './line.js';
import { Quotas } from './quota.js';

const PAUSE_MS = 5000;

interface Props {
  readonly queue: Queue;
  /** The queued jobs, in order. */
  readonly queued?: readonly JobSummary[];
  readonly namespace: string;
}

const keyOf = ({ kind, namespace, name }: Queue) => [kind, namespace, name].join('/');

function Heading({ queue: { kind, name, admitted, pending, trouble } }: Pick<Props, 'queue'>) {
  return (
    <>
      <header>
        <h2>
          {name} <span className="small">{kind}</span>
        </h2>
        {admitted !== undefined && (
          <span className="small">
            {number(admitted)} admitted, {number(pending ?? 0)} pending
          </span>
        )}
      </header>
      {trouble && (
        <p className="notice warn">
          <strong>{inWords(trouble.reason)}.</strong> {trouble.message}
        </p>
      )}
    </>
  );
}

function QueueCard({ queue, queued, namespace }: Props) {
  const locals = queue.kind === 'LocalQueue' ? [queue] : queue.members;
  const keys = new Set(locals.map((one) => [one.namespace, one.name].join('/')));
  const line = queued?.filter((job) => keys.has([job.namespace, job.queue].join('/')));
  // Whoever may not read the ClusterQueue still sees what their own LocalQueue uses.
  const usage = queue.usage.length === 0 && locals.length === 1 ? locals[0]?.usage : queue.usage;
  return (
    <article className="card queue" aria-label={`${queue.kind} ${queue.name}`}>
      <Heading queue={queue} />
      <Quotas usage={usage ?? []} />
      <Line jobs={line} pending={queue.pending ?? 0} namespace={namespace} />
      {locals.length > 0 && (
        <ul className="locals small" aria-label="LocalQueues">
          {locals.map((one) => (
            <li key={keyOf(one)}>
              {'LocalQueue '}
              <Link href={viewLink('/jobs', one.namespace ?? namespace, { queue: one.name })}>
                {one.namespace}/{one.name}
              </Link>
              {one.trouble && `: ${one.trouble.message}`}
            </li>
          ))}
        </ul>
      )}
    </article>
  );
}

function Branches({
  queues,
  ...rest
}: Omit<Props, 'queue'> & { readonly queues: readonly Queue[] }) {
  return (
    <div className="branches">
      {queues.map((queue) =>
        queue.kind === 'Cohort' ? (
          <section
            key={keyOf(queue)}
            className="cohort"
            aria-label={`Cohort ${queue.name}`}
            style={{ flexGrow: queue.members.length }}
          >
            <Heading queue={queue} />
            <Quotas usage={queue.usage} />
            <Branches queues={queue.members} {...rest} />
          </section>
        ) : (
          <QueueCard key={keyOf(queue)} queue={queue} {...rest} />
        ),
      )}
    </div>
  );
}

export function QueuesView({ namespace }: { readonly namespace: string }) {
  const answer = useReply('queues', scopeOf(namespace), PAUSE_MS);
  const jobs = useJobs(namespace).data?.jobs;
  const queued = useMemo(
    () =>
      jobs &&
      sorted(
        jobs.filter(({ state }) => state === 'Queued'),
        { id: 'state', desc: false },
      ),
    [jobs],
  );
  const legend = !!answer.data?.roots.length && (
    <Legend of={{ used: 'Used', borrowed: 'Borrowed', free: 'Free' }} />
  );
  return (
    <View title="Queues" aside={legend}>
      <Answered
        answer={answer}
        ifForbidden="Choose a namespace in which you may list LocalQueues, at the top of the page."
      >
        {({ roots, unseen }) => (
          <>
            <Unseen what={unseen} />
            {roots.length > 0 ? (
              <Branches queues={roots} queued={queued} namespace={namespace} />
            ) : (
              <Empty title="No queues yet">
                Once an administrator makes a ClusterQueue, its quota and its line show here.
              </Empty>
            )}
          </>
        )}
      </Answered>
    </View>
  );
}
