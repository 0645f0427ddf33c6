import { describeFieldErrors, waiting } from '@headway-k8s/core';
import type { FieldError, Outcome, WaitReason } from '@headway-k8s/core';

/** The wait of an object that has these errors. `headway check` reports each at its field. */
export function waitingForFix(reason: WaitReason, fieldErrors: readonly FieldError[]): Outcome {
  return waiting(reason, describeFieldErrors(fieldErrors), { fieldErrors });
}
