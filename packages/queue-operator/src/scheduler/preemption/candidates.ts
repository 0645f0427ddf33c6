import { Workload } from '@headway-k8s/api';
import { isDeleting, type Index } from '@headway-k8s/core';
import { evictionOf, heldAdmission, isDeactivated, reservationTimeOf } from '@headway-k8s/jobs';
import { byIdentity, compareText, placeIn, priorityOf } from '../../model/workload/order.js';
import type { Charge } from '../quota/flavor-resource.js';
import { chargeOf } from '../quota/usage.js';

export interface Holder {
  readonly workload: Workload;
  readonly charge: Charge;
}

/** The Workloads that hold the quota of one ClusterQueue, each list in victim order. */
export interface Holders {
  readonly staying: Holder[];
  /** Those already told to stop, whose quota comes free with no more preemption. */
  readonly leaving: Holder[];
}

/** The lowest priority first, and then whichever has least work to lose. */
export function inVictimOrder(a: Workload, b: Workload): number {
  return (
    priorityOf(a) - priorityOf(b) ||
    compareText(reservationTimeOf(b), reservationTimeOf(a)) ||
    byIdentity(b, a)
  );
}

export function isLeaving(workload: Workload): boolean {
  return !!evictionOf(workload) || isDeactivated(workload) || isDeleting(workload);
}

function locate({ staying, leaving }: Holders, workload: Workload): [Holder[], number] {
  const list = isLeaving(workload) ? leaving : staying;
  return [list, placeIn(list, (other) => inVictimOrder(other.workload, workload) < 0)];
}

export const holdersByQueue: Index<Workload, Holders> = {
  kind: Workload,
  keys(workload) {
    const admission = heldAdmission(workload);
    return admission ? [admission.clusterQueue] : [];
  },
  empty: () => ({ staying: [], leaving: [] }),
  add(holders, workload) {
    const [list, place] = locate(holders, workload);
    list.splice(place, 0, { workload, charge: chargeOf(workload) });
  },
  remove(holders, workload) {
    const [list, place] = locate(holders, workload);
    list.splice(place, 1);
  },
};
