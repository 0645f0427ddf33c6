import { progressing, publishedWaits, waiting } from '@headway-k8s/core';
import type { KubeObject, Outcome, Wait } from '@headway-k8s/core';

/** The wait that this operator has published, from a decision or from a refused write. */
export const ownWaitOf = (object: KubeObject): Pick<Wait, 'reason' | 'message'> | undefined =>
  publishedWaits(object).find(({ operator }) => operator === 'ray');

/** The outcome while a question to Ray is in flight: the published wait stands. */
export function presumedOutcome(object: KubeObject): Outcome {
  const wait = ownWaitOf(object);
  return wait ? waiting(wait.reason, wait.message, { presumed: true }) : progressing;
}
