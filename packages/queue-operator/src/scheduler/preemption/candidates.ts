// The Workloads that hold quota, kept in the order in which they would be preempted.
import { Workload } from '@headway-k8s/api';
import { isDeleting, type Index } from '@headway-k8s/core';
import { evictionOf, heldAdmission, isDeactivated, reservationTimeOf } from '@headway-k8s/jobs';
import { byIdentity, compareText, lowerBound, priorityOf } from '../../model/workload/order.js';
import type { FlavorResourceQuantities } from '../quota/flavor-resource.js';
import { reservedQuantities } from '../quota/usage.js';
import { roomHeldBy, type PlacedPods } from '../topology/usage.js';

export interface ReservingWorkload {
  readonly workload: Workload;
  readonly quantities: FlavorResourceQuantities;
  readonly placed?: readonly PlacedPods[];
}

/** The Workloads that hold the quota of one ClusterQueue, each list in victim order. */
export interface ReservingWorkloads {
  readonly running: ReservingWorkload[];
  /** Those already told to stop, whose quota comes free with no more preemption. */
  readonly stopping: ReservingWorkload[];
}

/** The lowest priority goes first, and then the last admitted, which has the least work to lose. */
export function inVictimOrder(a: Workload, b: Workload): number {
  return (
    priorityOf(a) - priorityOf(b) ||
    compareText(reservationTimeOf(b), reservationTimeOf(a)) ||
    byIdentity(b, a)
  );
}

export function isStopping(workload: Workload): boolean {
  return !!evictionOf(workload) || isDeactivated(workload) || isDeleting(workload);
}

function locate({ running, stopping }: ReservingWorkloads, workload: Workload) {
  const list = isStopping(workload) ? stopping : running;
  return { list, index: lowerBound(list, (other) => inVictimOrder(other.workload, workload) < 0) };
}

export const reservingByQueue: Index<Workload, ReservingWorkloads> = {
  kind: Workload,
  keys(workload) {
    const admission = heldAdmission(workload);
    return admission ? [admission.clusterQueue] : [];
  },
  empty: () => ({ running: [], stopping: [] }),
  add(reserving, workload) {
    const { list, index } = locate(reserving, workload);
    list.splice(index, 0, {
      workload,
      quantities: reservedQuantities(workload),
      placed: roomHeldBy(workload),
    });
  },
  remove(reserving, workload) {
    const { list, index } = locate(reserving, workload);
    list.splice(index, 1);
  },
};
