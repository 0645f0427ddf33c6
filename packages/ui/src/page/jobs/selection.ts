// Which jobs are listed, and in what order.
import type { JobSummary, State } from '@headway-k8s/inspect';

/** Those that need someone come first. */
export const STATES: readonly State[] = [
  'Waiting',
  'Queued',
  'Starting',
  'Running',
  'Suspended',
  'Deleting',
  'Failed',
  'Succeeded',
];

const SORT_KEYS = {
  name: (job) => job.name,
  namespace: (job) => job.namespace ?? '',
  state: (job) => STATES.indexOf(job.state),
  queue: (job) => job.queue ?? '',
  gpus: (job) => job.gpus,
  priority: (job) => job.priority ?? 0,
  restarts: (job) => job.restarts,
  age: (job) => -Date.parse(job.created),
} satisfies Record<string, (job: JobSummary) => string | number>;

export interface Order {
  readonly id: keyof typeof SORT_KEYS;
  readonly desc: boolean;
}

/** From the URL's `sort`, such as `-gpus`. */
export function orderOf(text: string): Order {
  const id = text.replace(/^-/, '');
  if (!Object.hasOwn(SORT_KEYS, id)) return { id: 'state', desc: false };
  return { id: id as Order['id'], desc: id !== text };
}

const compare = <T>(a: T, b: T) => Number(a > b) - Number(a < b);
const placeOf = ({ position }: JobSummary) => position ?? Infinity;

/** Equal jobs go by their place in line, and then the newest first. */
export function sorted(jobs: readonly JobSummary[], { id, desc }: Order): JobSummary[] {
  return jobs
    .map((job) => ({ job, key: SORT_KEYS[id](job) }))
    .sort(
      ({ job: a, key: first }, { job: b, key: second }) =>
        (desc ? -1 : 1) * compare(first, second) ||
        compare(placeOf(a), placeOf(b)) ||
        compare(b.created, a.created) ||
        compare(a.name, b.name) ||
        compare(a.uid, b.uid),
    )
    .map(({ job }) => job);
}

const searchTexts = new WeakMap<JobSummary, string>();

function searchTextOf(job: JobSummary): string {
  const known = searchTexts.get(job);
  if (known) return known;
  const { name, namespace, kind, queue, state, priorityClass, waits, failure, labels } = job;
  const causes = [...waits, failure].flatMap((one) => [one?.reason, one?.message]);
  const pairs = Object.entries(labels).map((pair) => pair.join('='));
  const text = [name, namespace, kind, queue, state, priorityClass, ...causes, ...pairs]
    .join(' ')
    .toLowerCase();
  searchTexts.set(job, text);
  return text;
}

/** An empty filter passes every job. Each word of `search` must be found somewhere. */
export function matching(
  jobs: readonly JobSummary[],
  { search, kind, queue }: Readonly<Record<'search' | 'kind' | 'queue', string>>,
): JobSummary[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return jobs.filter(
    (job) =>
      (!kind || job.kind === kind) &&
      (!queue || job.queue === queue) &&
      words.every((word) => searchTextOf(job).includes(word)),
  );
}
