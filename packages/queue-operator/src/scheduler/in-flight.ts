import { Workload } from '@headway-k8s/api';
import type { Controller, View, Write } from '@headway-k8s/core';
import { heldAdmission, type Admission, type WorkloadStatus } from '@headway-k8s/jobs';

export type Unsettled = Parameters<Controller['decide']>[2];

/** A reservation that was sent, and that the cache does not show yet. */
export interface UnderWay {
  readonly workload: Workload;
  readonly admission: Admission;
  readonly write: Write;
}

function reservationIn(write: Write): UnderWay[] {
  if (write.verb !== 'applyStatus' || heldAdmission(write.target)) return [];
  const { admission } = write.status as WorkloadStatus;
  return admission ? [{ workload: write.target, admission, write }] : [];
}

/** By the Workload's UID. Whoever sent them may no longer decide for these queues, or exist. */
export function reservationsUnderWay(
  isOfInterest: (clusterQueue: string) => boolean,
  view: View,
  unsettled: Unsettled,
): Map<string, UnderWay> {
  const matters = (write: Write) =>
    reservationIn(write).some(({ admission }) => isOfInterest(admission.clusterQueue));
  const found = (unsettled?.(matters) ?? []).flatMap(reservationIn);
  // Any change to the Workload settles the write, so it has to wake the reader.
  for (const { workload } of found) view.get(Workload, workload.metadata);
  return new Map(found.map((one) => [one.workload.metadata.uid, one]));
}
