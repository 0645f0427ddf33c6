import { RayJob } from '@headway-k8s/api';
import { isFinal } from '../dashboard/replies.js';
import type { Attempt, Step } from './attempt.js';
import { keepJobService } from './children.js';
import { JOB_FINALIZER } from './finalizer.js';
import { keepGang } from './gang.js';
import { rayWord } from './ray.js';
import { observed } from './transitions.js';
import { shownWait } from './waits.js';

/** Adds to a step the upkeep that every live state has. */
export function live(move: (attempt: Attempt) => Step) {
  return (attempt: Attempt): Step => {
    const { job, state, status } = attempt;
    const step = move(attempt);
    const upkeep =
      state === 'Initializing'
        ? []
        : [...keepJobService(attempt), ...(keepGang(attempt).writes ?? [])];
    const writes = [...JOB_FINALIZER.add(RayJob, job), ...(step.writes ?? []), ...upkeep];

    // Only a wait that has lasted is copied, so passing ones cost no write. Any write may be one.
    const mayWait = step.outcome.state === 'waiting' || writes.length > 0;
    const wait = mayWait && !step.status?.jobDeploymentStatus ? shownWait(attempt) : undefined;
    const seen = observed(attempt);
    const keepsMessage =
      isFinal(seen.jobStatus ?? status.jobStatus) || rayWord(attempt)?.says === 'nothing';
    const message = keepsMessage ? {} : { message: wait?.message ?? seen.message };
    return { ...step, status: { ...seen, ...message, ...step.status }, writes };
  };
}
