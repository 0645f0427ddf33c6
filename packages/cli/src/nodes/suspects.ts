import type { NodeSummary } from '@headway-k8s/inspect';
import { printable } from '../terminal/text.js';

function linesOf({ name, suspicion, evidence }: NodeSummary): string[] {
  if (!suspicion) return [];
  const { message, until, avoided } = suspicion;
  const effect = avoided ? 'New Pods keep off it' : 'It still gets new Pods, and is suspect';
  return [
    '',
    `Node ${name} is suspect. ${message}`,
    ...evidence.map(({ at, message }) => `├─ ${[at ?? [], message].flat().join('  ')}`),
    `└─ ${effect} until ${until}. Once it is fixed, run: headway nodes clear ${name}`,
  ];
}

/** A paragraph for each suspect, with its evidence. */
export const describeSuspects = (nodes: readonly NodeSummary[]): string =>
  nodes
    .flatMap(linesOf)
    .map((line) => `${printable(line)}\n`)
    .join('');
