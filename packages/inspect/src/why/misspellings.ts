// What may have been meant by a queue or a class that does not exist.
import { LocalQueue, WorkloadPriorityClass } from '@headway-k8s/api';
import { PriorityClass, type KubeObject } from '@headway-k8s/core';
import { nearest } from '../cluster/nearest.js';
import type { Diagnosis } from './diagnosis.js';
import type { Finding } from './report.js';

const MAX_NAMED = 8;

export async function misspellingFacts(
  diagnosis: Diagnosis,
  { metadata: { namespace } }: KubeObject,
  { message }: Finding,
): Promise<string[]> {
  // A wait that is read from a Workload or an annotation names its object only in its message.
  const [, kindName, name] =
    /^(LocalQueue|\w*PriorityClass) (\S+) does(?: not|n't) exist/.exec(message) ?? [];
  const kind = [LocalQueue, WorkloadPriorityClass, PriorityClass].find(
    (one) => one.kind === kindName,
  );
  if (!kind || !name) return [];
  const { found = [] } = await diagnosis.snapshot.list<KubeObject>(kind, { namespace });
  const names = found.map(({ metadata }) => metadata.name).sort();
  const meant = nearest(name, names);
  if (meant) return [`Did you mean ${kind.kind} ${meant}?`];
  const more = names.length > MAX_NAMED ? ' and others' : '';
  return names.length > 0
    ? [`You can choose from ${names.slice(0, MAX_NAMED).join(', ')}${more}.`]
    : [];
}
