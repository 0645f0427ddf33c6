import { counted } from '@headway-k8s/inspect';
import type { Paint, Style } from '../terminal/paint.js';
import type { Finding, Report } from './report.js';

const STYLES: Readonly<Record<Finding['level'], Style>> = {
  error: 'bad',
  blocked: 'bad',
  warning: 'waiting',
  unknown: 'waiting',
  ok: 'good',
};

/** In the form that editors and CI systems link to its place. */
function lineOf(finding: Finding, paint: Paint): string {
  const { file, line, column, level, object, field, reason, message } = finding;
  const title = object && [object.kind, object.name].filter(Boolean).join(' ');
  // The queue's sentences are about the whole job.
  const subject = reason ?? (level === 'ok' || level === 'unknown' ? '' : field);
  return [
    paint('strong', `${file}:${line}:${column}:`),
    paint(STYLES[level], `${level}:`),
    paint('plain', [title, subject, message].filter(Boolean).join(': ')),
  ].join(' ');
}

function summaryOf({ files, checked, passedOver, otherFiles, findings, usedCluster }: Report) {
  const count = (level: Finding['level']) => findings.filter((one) => one.level === level).length;
  const totals = [
    count('error') > 0 ? counted(count('error'), 'error') : 'no errors',
    count('warning') > 0 && counted(count('warning'), 'warning'),
    count('blocked') > 0 && `${count('blocked')} blocked`,
    count('unknown') > 0 && `${count('unknown')} unknown`,
  ];
  const skipped = [
    ...Object.entries(passedOver).map(([kind, number]) => `${number} ${kind}`),
    ...(otherFiles.length > 0 ? [`${counted(otherFiles.length, 'file')} with no object`] : []),
  ];
  const where = `${counted(files, 'file')}, ${usedCluster ? 'against the cluster' : 'offline'}`;
  return [
    `Checked ${counted(checked, 'object')} in ${where}: ${totals.filter(Boolean).join(', ')}.`,
    ...(skipped.length > 0 ? [`Passed over: ${skipped.join(', ')}.`] : []),
  ];
}

export function render(report: Report, paint: Paint): string {
  const lines = [
    ...report.findings.map((finding) => lineOf(finding, paint)),
    ...report.notes.map((note) => paint('faint', note)),
    ...summaryOf(report).map((line) => paint('plain', line)),
  ];
  return `${lines.join('\n')}\n`;
}
