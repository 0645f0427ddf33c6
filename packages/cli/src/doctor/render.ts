import { keyOf } from '@headway-k8s/core';
import { counted } from '@headway-k8s/inspect';
import type { Paint } from '../terminal/paint.js';
import { problemsIn, type Finding, type OperatorReport, type Report } from './report.js';

const TOPICS = ['upstream', 'webhook', 'support', 'network', 'permission'] as const;
const MAX_PER_TOPIC = 20;

function lineOf({ level, object, field, message }: Finding, paint: Paint): string {
  const title = object && `${object.kind} ${keyOf(object)}`;
  const text = [title, field, message].filter(Boolean).join(': ');
  return `  ${paint(level === 'note' ? 'faint' : 'bad', level.padEnd(7))}  ${paint('plain', text)}`;
}

function sectionOf({ name, checked, findings }: OperatorReport, paint: Paint): string[] {
  const lines = TOPICS.flatMap((topic) => {
    const all = findings.filter(({ about }) => about === topic);
    const shown = all.slice(0, MAX_PER_TOPIC).map((finding) => lineOf(finding, paint));
    const more = `${' '.repeat(11)}and ${all.length - shown.length} more, which -o json has`;
    return all.length > shown.length ? [...shown, paint('faint', more)] : shown;
  });
  return [`${paint('strong', name)}: ${counted(checked, 'object')} checked`, ...lines, ''];
}

function verdictOf(report: Report, paint: Paint): string {
  const problems = problemsIn(report);
  if (problems > 0) return paint('bad', `${counted(problems, 'problem')} to fix before a switch.`);
  return report.unseen.length > 0
    ? paint('waiting', 'No problem in what could be seen.')
    : paint('good', 'No problem found.');
}

export function render(report: Report, paint: Paint): string {
  const sections = report.operators.flatMap((operator) => sectionOf(operator, paint));
  return `${[...sections, verdictOf(report, paint)].join('\n')}\n`;
}
