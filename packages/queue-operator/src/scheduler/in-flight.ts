import { Workload } from '@headway-k8s/api';
import type { Controller, View, Write } from '@headway-k8s/core';
import { heldAdmission, type Admission, type WorkloadStatus } from '@headway-k8s/jobs';

export type InFlightQuery = Parameters<Controller['decide']>[2];

/**
 * A reservation that was sent, and that the cache does not show yet. Kueue calls such a Workload
 * assumed.
 */
export interface InFlightReservation {
  readonly workload: Workload;
  readonly admission: Admission;
  readonly write: Write;
}

function reservationIn(write: Write): InFlightReservation[] {
  if (write.verb !== 'applyStatus' || heldAdmission(write.target)) return [];
  const { admission } = write.status as WorkloadStatus;
  return admission ? [{ workload: write.target, admission, write }] : [];
}

/**
 * Keyed by the Workload's UID. Every queue's writes are searched, as the sender may since have been
 * deleted or left the tree.
 */
export function inFlightReservations(
  isOfInterest: (clusterQueue: string) => boolean,
  view: View,
  inFlightWrites: InFlightQuery,
): Map<string, InFlightReservation> {
  const matters = (write: Write) =>
    reservationIn(write).some(({ admission }) => isOfInterest(admission.clusterQueue));
  const found = (inFlightWrites?.(matters) ?? []).flatMap(reservationIn);
  // Read each Workload to subscribe to it, as any change to it settles the write.
  for (const { workload } of found) view.get(Workload, workload.metadata);
  return new Map(found.map((one) => [one.workload.metadata.uid, one]));
}
