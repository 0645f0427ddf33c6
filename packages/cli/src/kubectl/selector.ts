// A label selector as kubectl's `-l` takes it.
import { isLabelKey, isLabelValue, type LabelSelector } from '@headway-k8s/core';
import { InvalidArgumentError } from 'commander';

const TERM =
  /^\s*(!?)\s*([^\s=!(),]+)(?:\s*(==?|!=)\s*([^\s(),]*)|\s+(in|notin)\s*\(([^()]*)\))?\s*$/;

function requirementOf(term: string) {
  const [, not, key = '', sign, value, word, list] = TERM.exec(term) ?? [];
  const values = (value ?? list)?.split(',').map((one) => one.trim());
  if (!isLabelKey(key) || (values && (not || !values.every(isLabelValue))))
    throw new InvalidArgumentError('It must be like team=vision,env!=test or "size in (s,m)".');
  if (!values) return { key, operator: not ? 'DoesNotExist' : 'Exists' };
  return { key, operator: sign === '!=' || word === 'notin' ? 'NotIn' : 'In', values };
}

export function parseSelector(text: string): LabelSelector {
  return { matchExpressions: text.split(/,(?![^(]*\))/).map(requirementOf) };
}
