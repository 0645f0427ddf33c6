// This folder keeps the Workloads that wait for quota in order, as Kueue's pkg/cache/queue does.
import { Workload } from '@headway-k8s/api';
import { sameJson, type Index } from '@headway-k8s/core';
import { isAdmissible, localQueueKey, replacedNameOf } from '@headway-k8s/jobs';
import { referencesOf, type Reference } from '../../model/requests/references.js';
import { shapeKey, type Shape } from '../../model/requests/shape.js';
import { lowerBound, type Ordering } from '../../model/workload/order.js';
import { parseWorkload } from '../../model/workload/validation.js';
import { storedVerdict, type SchedulerVerdict } from '../../model/workload/verdict.js';
import { avoidedNodesOf } from '../../model/topology/avoided-nodes.js';

/**
 * Workloads that the scheduler can tell apart only by their order, so that one try answers for all.
 */
interface EquivalenceClass {
  readonly shape: Shape;
  readonly verdict: SchedulerVerdict | undefined;
  /** What the verdict found missing, unless the Workloads no longer need it. */
  readonly missing: Reference | undefined;
  /** Those that are told what room they lack. That says nothing of the next try, so they stay in the class. */
  readonly withoutRoom: Set<Workload>;
  /** In the order of admission. */
  readonly workloads: Workload[];
}

/** The Workloads that wait in one LocalQueue. */
export interface PendingQueue {
  length: number;
  /** An invalid Workload counts towards `length`, but is in no class. */
  readonly classes: Map<string, EquivalenceClass>;
}

function defineIndex({ compare }: Ordering): Index<Workload, PendingQueue> {
  function editClass(
    { classes }: PendingQueue,
    workload: Workload,
    edit: (workloads: Workload[], index: number) => void,
  ): void {
    const { shape, errors } = parseWorkload(workload);
    if (errors.length > 0) return;
    const stored = storedVerdict(workload);
    const lacksRoom = stored?.reason === 'TopologyPlacementFailed';
    const verdict = lacksRoom ? undefined : stored;
    const missing =
      verdict?.missing && referencesOf(workload).find((one) => sameJson(one, verdict.missing));
    const key =
      shapeKey(shape) +
      JSON.stringify([
        verdict,
        missing,
        replacedNameOf(workload) && workload.metadata.uid,
        avoidedNodesOf(workload),
      ]);
    const equivalent = classes.get(key) ?? {
      shape,
      verdict,
      missing,
      workloads: [],
      withoutRoom: new Set<Workload>(),
    };
    const index = lowerBound(equivalent.workloads, (other) => compare(other, workload) < 0);
    edit(equivalent.workloads, index);
    if (lacksRoom)
      equivalent.withoutRoom[equivalent.workloads[index] === workload ? 'add' : 'delete'](workload);
    if (equivalent.workloads.length > 0) classes.set(key, equivalent);
    else classes.delete(key);
  }

  return {
    kind: Workload,
    keys(workload) {
      const queue = localQueueKey(workload);
      return queue && isAdmissible(workload) ? [queue] : [];
    },
    empty: () => ({ length: 0, classes: new Map() }),
    add(queue, workload) {
      queue.length++;
      editClass(queue, workload, (workloads, index) => workloads.splice(index, 0, workload));
    },
    remove(queue, workload) {
      queue.length--;
      editClass(queue, workload, (workloads, index) => workloads.splice(index, 1));
    },
  };
}

const indexes = new Map<Ordering, Index<Workload, PendingQueue>>();

/** The index of pending Workloads, keyed by their LocalQueue's `namespace/name`. */
export function pendingQueues(ordering: Ordering): Index<Workload, PendingQueue> {
  const index = indexes.get(ordering) ?? defineIndex(ordering);
  indexes.set(ordering, index);
  return index;
}
