// A Go client, such as Kueue, writes back the whole object in its own spelling. That is no change.
import { parseQuantity } from '@headway-k8s/core';
import { isContainer } from '@headway-k8s/jobs';

/** The fields whose zero value Go leaves out, or writes in. */
const ZERO_MEANS_ABSENT = new Set([
  ...['value', 'key', 'operator', 'effect', 'subPath', 'subPathExpr', 'medium'],
  ...['containerName', 'apiVersion', 'readOnly', 'divisor'],
]);
const QUANTITIES = new Set(['sizeLimit', 'divisor']);
const MAPS_OF_QUANTITIES = new Set(['limits', 'requests']);

function spelled(value: unknown, key: string, parent: string): unknown {
  const isQuantity = QUANTITIES.has(key) || MAPS_OF_QUANTITIES.has(parent);
  const amount = isQuantity ? parseQuantity(value) : undefined;
  if (ZERO_MEANS_ABSENT.has(key) && !(amount ?? value)) return undefined;
  if (amount !== undefined) return String(amount);
  if (!isContainer(value)) return value ?? undefined;
  if (Array.isArray(value))
    return value.length > 0 ? value.map((item) => spelled(item, '', key)) : undefined;
  const entries = Object.keys(value)
    .sort()
    .map((name) => [name, spelled(value[name], name, key)] as const)
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A text that is the same for each spelling of a part of a TrainJob, and empty for an empty part. */
export function canonical(value: unknown): string {
  const plain = spelled(value, '', '');
  return plain === undefined ? '' : JSON.stringify(plain);
}
