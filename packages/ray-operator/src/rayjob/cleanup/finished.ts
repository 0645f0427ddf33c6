import { settled } from '@headway-k8s/core';
import type { Attempt, Step } from '../attempt.js';
import { shrinkGang } from '../gang.js';
import { carryOut, duePolicy } from './policy.js';
import { stopAbandoned } from './stop.js';

/** No cleanup waits for Ray: a job that cannot be stopped goes with its cluster. */
export function cleanUp(attempt: Attempt): Step {
  const policy = duePolicy(attempt);
  const deletions = carryOut(attempt, policy);
  if (policy === 'DeleteSelf') return { outcome: settled, writes: deletions };
  const { outcome, writes = [] } = stopAbandoned(attempt);
  return { outcome, writes: [...deletions, ...writes, ...shrinkGang(attempt)] };
}
