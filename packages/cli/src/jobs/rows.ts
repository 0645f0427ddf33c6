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

const WAIT: readonly Column[] = [
  ['WAITED', ({ waits: [wait] }, now) => wait && duration(now - Date.parse(wait.since))],
  ['WAIT', ({ waits: [wait] }) => wait && `${wait.reason}: ${wait.message}`],
];

const columnsFor = ({ namespace, stuck }: JobScope) => [
  ...(namespace === undefined ? [NAMESPACE] : []),
  ...IDENTITY,
  ...(stuck ? HOLDING : []),
  ...WAIT,
];

export const headingFor = (scope: JobScope): Cell[] => columnsFor(scope).map(([title]) => title);

/** No cell is empty, so that `awk` can count columns. */
export const rowFor = (scope: JobScope, job: JobSummary, now: number): Cell[] =>
  columnsFor(scope).map(([, cell]) => cell(job, now) || '-');
