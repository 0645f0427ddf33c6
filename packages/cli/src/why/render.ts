// The report as a short tree. Every piece of text goes through `paint`, which makes it printable.
import { keyOf } from '@headway-k8s/core';
import {
  counted,
  titleOf,
  type Cause,
  type Link,
  type PodSummary,
  type Report,
} from '@headway-k8s/inspect';
import type { Paint, Style } from '../terminal/paint.js';
import { duration } from '../terminal/text.js';

type Row = readonly [label: string, text: string];

const MAX_PODS = 10;
const LABEL_WIDTH = 9;

const HEADINGS: Readonly<Record<Report['state'], readonly [Style, string]>> = {
  waiting: ['waiting', 'is waiting.'],
  running: ['good', 'is running. Nothing is known to be wrong.'],
  idle: ['good', 'waits for nothing that is known, and no Pod of it was found running.'],
  succeeded: ['good', 'has succeeded.'],
  failed: ['bad', 'has failed.'],
  unknown: ['waiting', 'shows nothing wrong, but not all of it could be seen.'],
};

/** A label is not repeated on the rows that continue it. */
function tree(rows: readonly Row[], paint: Paint): string[] {
  const starts = rows.map(([label], index) => label !== rows[index - 1]?.[0]);
  const last = starts.lastIndexOf(true);
  return rows.map(([label, text], index) => {
    const branch = starts[index] ? (index === last ? '└─' : '├─') : index > last ? '  ' : '│ ';
    const lead = `${branch} ${(starts[index] ? label : '').padEnd(LABEL_WIDTH)}`;
    return `${paint('faint', lead)} ${paint('plain', text)}`;
  });
}

function describeLink({ object, reason, message }: Link): string {
  const title = titleOf(object);
  return message.startsWith(title) ? `${reason}: ${message}` : `${title}, ${reason}: ${message}`;
}

function causeRows({ since, facts, log, holdsUp, wakes }: Cause, now: number): Row[] {
  return [
    ...facts.map((fact): Row => ['facts', fact]),
    ...log.map((line): Row => ['log', line]),
    ...holdsUp.map((link): Row => ['holds up', describeLink(link)]),
    ...(since ? [['since', `${since} (${duration(now - Date.parse(since))} ago)`] as const] : []),
    ...(wakes ? [['wakes on', wakes] as const] : []),
  ];
}

/** The longest silence comes first. */
function podRows(pods: readonly PodSummary[], now: number): Row[] {
  const silence = ({ silentSince }: PodSummary) =>
    silentSince ? now - Date.parse(silentSince) : -1;
  const shown = pods.toSorted((a, b) => silence(b) - silence(a)).slice(0, MAX_PODS);
  const rows = shown.map((pod): Row => {
    const where = pod.node ? ` on ${pod.node}` : '';
    const log = pod.silentSince ? `, log silent for ${duration(silence(pod))}` : '';
    return ['Pods', `${pod.name}: ${pod.phase}${where}${log}`];
  });
  const hidden = pods.length - shown.length;
  return hidden > 0 ? [...rows, ['Pods', `and ${counted(hidden, 'other')}`]] : rows;
}

function phaseRows(pods: readonly PodSummary[]): Row[] {
  const counts = new Map<string, number>();
  for (const { phase } of pods) counts.set(phase, (counts.get(phase) ?? 0) + 1);
  const text = [...counts].map(([phase, count]) => `${count} ${phase}`).join(', ');
  return text ? [['Pods', text]] : [];
}

function describeEvidence(evidence: NonNullable<Report['evidence']>): string {
  const { pod, node, container, exitCode, reason, message, at } = evidence;
  const details = [
    node && `on Node ${node}`,
    container && `container ${container}`,
    exitCode !== undefined && `exit code ${exitCode}`,
    reason,
  ];
  return `at ${at}, ${[`Pod ${pod}`, ...details.filter(Boolean)].join(', ')}${message ? `: ${message}` : ''}`;
}

function storedRows({ evidence, stallAction, causes }: Report): Row[] {
  const isTold = causes.some(({ message }) => message.includes(stallAction?.message ?? ''));
  return [
    ...(stallAction && !isTold
      ? [['earlier', `at ${stallAction.at}: ${stallAction.message}`] as const]
      : []),
    ...(evidence ? [['evidence', describeEvidence(evidence)] as const] : []),
  ];
}

export function render(report: Report, paint: Paint): string {
  const { object, state, causes, pods, warnings, unseen } = report;
  const now = Date.parse(report.time);
  const [style, heading] = HEADINGS[state];
  const timers = report.timers.map(({ at, effect }): Row => [
    'timer',
    `at ${at} (in ${duration(Date.parse(at) - now)}), ${effect}`,
  ]);
  const blocks = causes.flatMap((cause, index) => [
    '',
    `${paint(style, `${cause.reason}:`)} ${paint('strong', cause.message)}`,
    ...tree(
      [
        ...causeRows(cause, now),
        ...(index === 0 ? [...storedRows(report), ...timers, ...phaseRows(pods)] : []),
        ['next', cause.next],
      ],
      paint,
    ),
  ]);
  const notes = [
    ...warnings.map((text) => `${paint('waiting', 'Note:')} ${paint('plain', text)}`),
    ...unseen.map((text) => `${paint('waiting', 'Could not see')} ${paint('plain', text)}`),
  ];
  return [
    `${paint('strong', `${object.kind} ${keyOf(object)}`)} ${paint(style, heading)}`,
    ...(causes.length > 0
      ? blocks
      : tree([...podRows(pods, now), ...storedRows(report), ...timers], paint)),
    ...(notes.length > 0 ? ['', ...notes] : []),
    '',
  ].join('\n');
}
