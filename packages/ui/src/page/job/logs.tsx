import type { PodDetails } from '@headway-k8s/inspect/details';
import { useLayoutEffect, useRef } from 'react';
import type { Log } from '../../protocol.js';
import { useParam, useSetParams, type JobAddress } from '../data/links.js';
import type { Query } from '../data/request.js';
import { useReply } from '../data/use-reply.js';
import { Select } from '../parts/select.js';
import { Answered, Empty } from '../parts/states.js';
import { plural } from '../text/format.js';
import { NoPods } from './pods.js';

const PAUSE_MS = 3000;

/** It keeps to the end of the log, until the reader scrolls away from there. */
function Lines({ log: { lines, isCut } }: { readonly log: Log }) {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [lines]);
  if (lines.length === 0) return <Empty title="Its log is empty" />;
  return (
    <>
      <pre
        ref={box}
        className="card text log"
        role="region"
        aria-label="Log"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
          isAtEnd.current = scrollTop + clientHeight >= scrollHeight - 4;
        }}
      >
        {lines.join('\n')}
      </pre>
      {isCut && (
        <p className="small">
          These are its last {plural(lines.length, 'line')}. <code>headway logs</code> prints them
          all.
        </p>
      )}
    </>
  );
}

function LogOf({ query }: { readonly query: Query }) {
  const answer = useReply('job/log', query, PAUSE_MS);
  return (
    <Answered answer={answer} isPart ifForbidden="Reading logs takes the right to get pods/log.">
      {(log) => <Lines log={log} />}
    </Answered>
  );
}

const optionsOf = (items: readonly { readonly name: string }[]) =>
  items.map(({ name }) => [name, name] as const);

export function Logs({
  job,
  pods,
}: {
  readonly job: JobAddress;
  readonly pods: readonly PodDetails[];
}) {
  const [podName] = useParam('pod');
  const [containerName, setContainer] = useParam('container');
  const [run, setRun] = useParam('run');
  const setParams = useSetParams();
  const pod = pods.find(({ name }) => name === podName) ?? pods[0];
  const container =
    pod?.containers.find(({ name }) => name === containerName) ?? pod?.containers[0];
  if (!pod || !container) return <NoPods />;
  const previous = String(run === 'previous' && pod.restarts > 0);
  const query = { namespace: job.namespace, pod: pod.name, container: container.name, previous };
  return (
    <>
      {podName && podName !== pod.name && (
        <p className="notice plain">Pod {podName} is gone. This is the log of another.</p>
      )}
      <div className="toolbar">
        <Select
          label="Pod"
          value={pod.name}
          options={optionsOf(pods)}
          onChange={(name) => setParams({ pod: name, run: '' })}
        />
        <Select
          label="Container"
          value={container.name}
          options={optionsOf(pod.containers)}
          onChange={setContainer}
        />
        {pod.restarts > 0 && (
          <Select
            label="Run"
            value={run}
            options={[
              ['', 'Latest'],
              ['previous', 'Previous'],
            ]}
            onChange={setRun}
          />
        )}
      </div>
      {container.whyNoLog ? (
        <Empty title="It has no log yet">The container has not run: {container.whyNoLog}.</Empty>
      ) : (
        <LogOf key={Object.values(query).join()} query={query} />
      )}
    </>
  );
}
