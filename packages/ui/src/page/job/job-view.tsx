import type { JobSummary } from '@headway-k8s/inspect';
import type { JobDetails } from '@headway-k8s/inspect/details';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { jobLink, viewLink, type JobAddress } from '../data/links.js';
import { useReply } from '../data/use-reply.js';
import { StateBadge } from '../parts/badge.js';
import { Facts } from '../parts/facts.js';
import { Answered, Empty, Unseen } from '../parts/states.js';
import { Elapsed } from '../parts/time.js';
import { View } from '../parts/view.js';
import { number, ordinal } from '../text/format.js';
import { Causes } from './causes.js';
import { Events } from './events.js';
import { Logs } from './logs.js';
import { Pods } from './pods.js';
import { SuspendButton } from './suspend-button.js';
import { Timeline } from './timeline.js';
import { Yaml } from './yaml.js';

const PAUSE_MS = 3000;

interface Tab {
  readonly path?: string;
  readonly title: string;
  readonly show: (job: JobAddress, details: JobDetails) => ReactNode;
}

const TABS: readonly Tab[] = [
  { title: 'Timeline', show: (_, { timeline }) => <Timeline moments={timeline} /> },
  { path: 'pods', title: 'Pods', show: (job, { pods }) => <Pods job={job} pods={pods} /> },
  { path: 'logs', title: 'Logs', show: (job, { pods }) => <Logs job={job} pods={pods} /> },
  { path: 'events', title: 'Events', show: (job) => <Events job={job} /> },
  { path: 'yaml', title: 'YAML', show: (job) => <Yaml job={job} /> },
];

function Summary({ summary }: { readonly summary: JobSummary }) {
  const { kind, namespace = '', queue, position, gpus, flavors, priority, priorityClass } = summary;
  return (
    <Facts
      look="facts"
      of={{
        Kind: kind,
        Namespace: <Link href={viewLink('/jobs', namespace)}>{namespace}</Link>,
        Queue: queue && <Link href={viewLink('/queues', namespace)}>{queue}</Link>,
        'Place in line': position && ordinal(position),
        GPUs: number(gpus),
        Flavor: flavors.join(', ') || undefined,
        Priority: priorityClass ?? priority,
        Restarts: number(summary.restarts),
        Evictions: summary.evictions || undefined,
        Owner: summary.owner,
        Age: <Elapsed at={summary.created} />,
      }}
    />
  );
}

interface Props {
  readonly job: JobAddress;
  readonly tab?: string;
  /** The namespace of the list to go back to. */
  readonly listed: string;
}

export function JobView({ job, tab, listed }: Props) {
  const answer = useReply('job', job, PAUSE_MS);
  const summary = answer.data?.summary;
  const aside = summary && (
    <>
      <StateBadge state={summary.state} />
      <SuspendButton job={job} summary={summary} />
    </>
  );
  return (
    <>
      <Link className="back" href={viewLink('/jobs', listed)}>
        All jobs
      </Link>
      <View title={job.name} aside={aside}>
        <Answered
          answer={answer}
          ifForbidden={`Ask an administrator for the right to read jobs in ${job.namespace}.`}
        >
          {(details) => (
            <>
              <Causes job={job} summary={details.summary} />
              <Summary summary={details.summary} />
              <nav className="tabs ruled" aria-label="Parts of the job">
                {TABS.map(({ path, title }) => (
                  <Link
                    key={title}
                    href={jobLink(job, path)}
                    aria-current={path === tab ? 'page' : undefined}
                  >
                    {title}
                  </Link>
                ))}
              </nav>
              <Unseen what={details.unseen} />
              {TABS.find(({ path }) => path === tab)?.show(job, details) ?? (
                <Empty title="A job has no such part" />
              )}
            </>
          )}
        </Answered>
      </View>
    </>
  );
}
