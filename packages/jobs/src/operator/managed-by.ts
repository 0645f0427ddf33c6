import { settled, waiting, type KubeObject, type Outcome } from '@headway-k8s/core';
import type { JobKind } from '../kinds/job-kind.js';
import { fieldName } from '../kinds/paths.js';
import { otherManagerOf, resultOf } from '../kinds/state.js';

/** The outcome for a job that `managedBy` leaves to another controller. Undefined if it is ours to run. */
export function managedElsewhere(
  jobKind: JobKind,
  job: KubeObject,
  { quiet = true } = {},
): Outcome | undefined {
  const manager = otherManagerOf(jobKind, job);
  if (manager === undefined) return undefined;
  if (resultOf(jobKind, job)) return settled;
  const field = fieldName(jobKind.managedBy?.path ?? []);
  return waiting('ManagedElsewhere', `${field} leaves it to ${manager}.`, { quiet });
}
