import { Workload } from '@headway-k8s/api';
import type { Index } from '@headway-k8s/core';
import { isInLine, localQueueKey } from '@headway-k8s/jobs';
import { shapeKey, type Shape } from '../../model/requests/shape.js';
import { placeIn, type Order } from '../../model/workload/order.js';
import { inspect } from '../../model/workload/validation.js';
import { storedVerdict, type Verdict } from '../../model/workload/verdict.js';
import { restraintOf } from '../preemption/seniority.js';

/** Workloads that the scheduler can tell apart only by their order. */
export interface Lookalikes {
  readonly shape: Shape;
  readonly verdict: Verdict | undefined;
  /** In the order of admission. */
  readonly workloads: Workload[];
}

/** The Workloads that wait in one LocalQueue. */
export interface Line {
  length: number;
  /** An invalid Workload counts towards the length, and is in none of these. */
  readonly groups: Map<string, Lookalikes>;
}

function defineLines({ compare }: Order): Index<Workload, Line> {
  function editGroup(
    line: Line,
    workload: Workload,
    edit: (workloads: Workload[], place: number) => void,
  ): void {
    const { shape, errors } = inspect(workload);
    if (errors.length > 0) return;
    const verdict = storedVerdict(workload);
    const key = shapeKey(shape) + JSON.stringify([verdict, restraintOf(workload)]);
    const group = line.groups.get(key) ?? { shape, verdict, workloads: [] };
    const place = placeIn(group.workloads, (other) => compare(other, workload) < 0);
    edit(group.workloads, place);
    if (group.workloads.length > 0) line.groups.set(key, group);
    else line.groups.delete(key);
  }

  return {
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
}

const indexes = new Map<Order, Index<Workload, Line>>();

/** Keyed by the LocalQueue's `namespace/name`. */
export function linesIn(order: Order): Index<Workload, Line> {
  const index = indexes.get(order) ?? defineLines(order);
  indexes.set(order, index);
  return index;
}
