import type { Attempt, Step } from './attempt.js';
import { keepJobService } from './children.js';
import { hold } from './finalizer.js';
import { rayWord } from './ray.js';
import { shownWait } from './running.js';
import { observed } from './transitions.js';
import { isFinal } from '../dashboard/replies.js';

/** Adds to a step the upkeep that every live state has. */
export function live(move: (attempt: Attempt) => Step) {
  return (attempt: Attempt): Step => {
    const { job, state, status } = attempt;
    const step = move(attempt);
    const seen = observed(attempt);
    // Only a wait that has lasted is copied, so passing ones cost no write. Ray's verdict is kept.
    const keepsMessage =
      isFinal(seen.jobStatus ?? status.jobStatus) || rayWord(attempt)?.says === 'nothing';
    const wait = step.outcome.state === 'waiting' ? shownWait(attempt) : undefined;
    const message = keepsMessage ? {} : { message: wait?.message ?? seen.message };
    const service = state === 'Initializing' ? [] : keepJobService(attempt);
    return {
      ...step,
      status: { ...seen, ...message, ...step.status },
      writes: [...hold(job), ...(step.writes ?? []), ...service],
    };
  };
}
