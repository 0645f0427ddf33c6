import { Workload } from '@headway-k8s/api';
import type { Index } from '@headway-k8s/core';
import { shapeKey, type Shape } from '../requests/shape.js';
import { isInLine, localQueueKey } from '../workload/state.js';
import { inspect } from '../workload/validation.js';

export interface Lookalikes {
  readonly shape: Shape;
  /** In the order of admission. */
  readonly workloads: Workload[];
}

/** The Workloads that wait in one LocalQueue. */
export interface Line {
  length: number;
  /** By shape. An invalid Workload counts towards the length, and is in none of these. */
  readonly groups: Map<string, Lookalikes>;
}

const compare = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

/** Creation times have whole seconds, so within one the name decides. */
export function inOrder(a: Workload, b: Workload): number {
  return (
    (b.spec?.priority ?? 0) - (a.spec?.priority ?? 0) ||
    compare(a.metadata.creationTimestamp, b.metadata.creationTimestamp) ||
    compare(a.metadata.name, b.metadata.name) ||
    compare(a.metadata.uid, b.metadata.uid)
  );
}

/** The index of the first item that is not before the place sought. */
export function placeIn<T>(sorted: readonly T[], isBefore: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(sorted[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function editGroup(
  line: Line,
  workload: Workload,
  edit: (workloads: Workload[], place: number) => void,
): void {
  const { shape, errors } = inspect(workload);
  if (errors.length > 0) return;
  const key = shapeKey(shape);
  const group = line.groups.get(key) ?? { shape, workloads: [] };
  const place = placeIn(group.workloads, (other) => inOrder(other, workload) < 0);
  edit(group.workloads, place);
  if (group.workloads.length > 0) line.groups.set(key, group);
  else line.groups.delete(key);
}

/** Keyed by the LocalQueue's `namespace/name`. */
export const lines: Index<Workload, Line> = {
  kind: Workload,
  keys(workload) {
    const queue = localQueueKey(workload);
    return queue && isInLine(workload) ? [queue] : [];
  },
  empty: () => ({ length: 0, groups: new Map() }),
  add(line, workload) {
    line.length++;
    editGroup(line, workload, (workloads, place) => workloads.splice(place, 0, workload));
  },
  remove(line, workload) {
    line.length--;
    editGroup(line, workload, (workloads, place) => workloads.splice(place, 1));
  },
};
