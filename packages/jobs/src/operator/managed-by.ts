import { isDeleting, settled, waiting, type KubeObject, type Outcome } from '@headway-k8s/core';
import type { JobKind } from '../kinds/job-kind.js';
import { fieldName } from '../json/paths.js';
import { otherManagerOf, resultOf } from '../kinds/state.js';
import type { Finalizer } from './finalizer.js';

/** The outcome for a job that `managedBy` leaves to another controller. Undefined if it is ours to run. */
export function managedElsewhere(
  jobKind: JobKind,
  job: KubeObject,
  { quiet = true, finalizer }: { quiet?: boolean; finalizer?: Finalizer } = {},
): Outcome | undefined {
  const manager = otherManagerOf(jobKind, job);
  if (manager === undefined) return undefined;
  // `managedBy` can be added to a job that has our finalizer, which nobody else would remove.
  if (finalizer?.isOn(job) && isDeleting(job)) return undefined;
  if (resultOf(jobKind, job)) return settled;
  const field = fieldName(jobKind.managedBy?.path ?? []);
  return waiting('ManagedElsewhere', `${field} leaves it to ${manager}.`, { quiet });
}
