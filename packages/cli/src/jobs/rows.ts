import type { JobScope, JobSummary, State } from '@headway-k8s/inspect';
import type { Style } from '../terminal/paint.js';
import type { Cell } from '../terminal/table.js';
import { duration } from '../terminal/text.js';

type Column = readonly [title: string, cell: (job: JobSummary, now: number) => Cell | undefined];

const STYLES: Readonly<Record<State, Style>> = {
  Queued: 'plain',
  Starting: 'plain',
  Running: 'good',
  Waiting: 'waiting',
  Suspended: 'plain',
  Succeeded: 'faint',
  Failed: 'bad',
  Deleting: 'waiting',
  Deleted: 'faint',
};

const NAMESPACE: Column = ['NAMESPACE', ({ namespace }) => namespace];

const IDENTITY: readonly Column[] = [
  ['NAME', ({ kind, name }) => `${kind.toLowerCase()}/${name}`],
  ['STATE', ({ state }) => [STYLES[state], state]],
  ['QUEUE', ({ queue }) => queue],
  ['AGE', ({ created }, now) => duration(now - Date.parse(created))],
];

const HOLDING: readonly Column[] = [
  ['PODS', ({ holds }) => holds?.pods.toString()],
  ['GPUS', ({ holds }) => holds?.gpus.toString()],
  ['GPU-HOURS', ({ holds }) => holds?.gpuHours.toFixed(1)],
];

const DETAILS: readonly Column[] = [
  ['GPUS', ({ gpus }) => gpus.toString()],
  ['PRIORITY', ({ priority }) => priority?.toString()],
  ['RESTARTS', ({ restarts }) => restarts.toString()],
  ['PLACE', ({ position }) => position?.toString()],
];

const WIDE: readonly Column[] = [
  ['CLASS', ({ priorityClass }) => priorityClass],
  ['FLAVOR', ({ flavors }) => flavors.join()],
  ['EVICTIONS', ({ evictions }) => evictions.toString()],
  ['OWNER', ({ owner }) => owner],
];

/** A failure goes before a wait, such as that for the failed job's Pods to stop. */
function reasonOf({ failure, waits: [wait] }: JobSummary): string | undefined {
  const { reason, message } = failure ?? wait ?? {};
  return [reason, message].filter(Boolean).join(': ');
}

const REASON: readonly Column[] = [
  ['WAITED', ({ waits: [wait] }, now) => wait && duration(now - Date.parse(wait.since))],
  ['REASON', reasonOf],
];

export interface Layout extends Pick<JobScope, 'namespace' | 'stuck'> {
  readonly isWide?: boolean;
  /** The labels that get a column each. */
  readonly labelColumns?: readonly string[];
}

const labelColumn = (key: string): Column => [
  key.replace(/.*\//, '').toUpperCase(),
  ({ labels }) => (Object.hasOwn(labels, key) ? labels[key] : undefined),
];

const columnsFor = ({ namespace, stuck, isWide, labelColumns = [] }: Layout) => [
  ...(namespace === undefined ? [NAMESPACE] : []),
  ...IDENTITY,
  ...(stuck ? HOLDING : DETAILS),
  ...(isWide ? WIDE : []),
  ...labelColumns.map(labelColumn),
  ...REASON,
];

export const headingFor = (layout: Layout): Cell[] => columnsFor(layout).map(([title]) => title);

/** No cell is empty, so that `awk` can count columns. */
export const rowFor = (layout: Layout, job: JobSummary, now: number): Cell[] =>
  columnsFor(layout).map(([, cell]) => cell(job, now) || '-');
