import type { JobSummary } from '@headway-k8s/inspect';
import { useEffect, useMemo, useRef } from 'react';
import { ALL, useParam, useSetParams } from '../data/links.js';
import { useJobs } from '../data/use-jobs.js';
import { STATE_TONES } from '../parts/badge.js';
import { Select } from '../parts/select.js';
import { Answered, Empty, Unseen } from '../parts/states.js';
import { View } from '../parts/view.js';
import { number, plural } from '../text/format.js';
import { JobTable } from './job-table.js';
import { matching, orderOf, sorted, STATES } from './selection.js';

function Search() {
  const [search, setSearch] = useParam('search');
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      aria-keyshortcuts="/"
      placeholder="Search names, labels and causes"
      spellCheck={false}
      value={search}
      onChange={({ target }) => setSearch(target.value)}
    />
  );
}

function Filter({
  label,
  by,
  jobs,
}: {
  readonly label: string;
  readonly by: 'kind' | 'queue';
  readonly jobs: readonly JobSummary[];
}) {
  const [chosen, choose] = useParam(by);
  const present = useMemo(() => new Set(jobs.map((job) => job[by] ?? '')), [jobs, by]);
  const options = [...new Set(['', chosen, ...present])]
    .sort()
    .map((one) => [one, one || 'All'] as const);
  return <Select label={label} value={chosen} options={options} onChange={choose} />;
}

function StateFilter({ jobs }: { readonly jobs: readonly JobSummary[] }) {
  const [chosen, choose] = useParam('state');
  const counts = new Map<string, number>();
  for (const { state } of jobs) counts.set(state, (counts.get(state) ?? 0) + 1);
  return (
    <div className="chips" role="group" aria-label="State">
      <button type="button" aria-pressed={!chosen} onClick={() => choose('')}>
        All <b>{number(jobs.length)}</b>
      </button>
      {STATES.filter((state) => counts.has(state) || state === chosen).map((state) => (
        <button
          key={state}
          type="button"
          className={`dot ${STATE_TONES[state]}`}
          aria-pressed={state === chosen}
          onClick={() => choose(state === chosen ? '' : state)}
        >
          {state} <b>{number(counts.get(state) ?? 0)}</b>
        </button>
      ))}
    </div>
  );
}

function JobList({
  jobs,
  namespace,
}: {
  readonly jobs: readonly JobSummary[];
  readonly namespace: string;
}) {
  const [search] = useParam('search');
  const [kind] = useParam('kind');
  const [queue] = useParam('queue');
  const [state] = useParam('state');
  const [sort, setSort] = useParam('sort');
  const setParams = useSetParams();
  const inOrder = useMemo(() => sorted(jobs, orderOf(sort)), [jobs, sort]);
  const found = useMemo(
    () => matching(inOrder, { search, kind, queue }),
    [inOrder, search, kind, queue],
  );
  const shown = useMemo(() => found.filter((job) => !state || job.state === state), [found, state]);

  if (jobs.length === 0) {
    return (
      <Empty title={namespace === ALL ? 'No jobs yet' : `No jobs in ${namespace}`}>
        JobSets, Ray jobs, training jobs and whatever is queued show here as they are created.
      </Empty>
    );
  }
  return (
    <>
      <div className="toolbar">
        <Search />
        <Filter label="Kind" by="kind" jobs={jobs} />
        <Filter label="Queue" by="queue" jobs={jobs} />
        <StateFilter jobs={found} />
      </div>
      <p className="for-readers" role="status">
        {plural(shown.length, 'job')}
      </p>
      {shown.length > 0 ? (
        <JobTable
          jobs={shown}
          hasNamespaces={namespace === ALL}
          order={orderOf(sort)}
          onSort={setSort}
        />
      ) : (
        <Empty title="No job matches">
          <button
            type="button"
            onClick={() => setParams({ search: '', kind: '', queue: '', state: '' })}
          >
            Clear the filters
          </button>
        </Empty>
      )}
    </>
  );
}

export function JobsView({ namespace }: { readonly namespace: string }) {
  const answer = useJobs(namespace);
  const isLive = answer.data && !answer.problem;
  return (
    <View title="Jobs" aside={isLive && <span className="dot good small">Live</span>}>
      <Answered
        answer={answer}
        ifForbidden="Choose a namespace in which you may list jobs, at the top of the page."
      >
        {({ jobs, unseen }) => (
          <>
            <Unseen what={unseen} />
            <JobList jobs={jobs} namespace={namespace} />
          </>
        )}
      </Answered>
    </View>
  );
}
