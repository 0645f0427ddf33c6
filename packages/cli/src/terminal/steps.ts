import type { Say } from './screen.js';

const REMINDER_MS = 15_000;

/** Says when a step begins, and again for as long as it lasts. */
export function announceSteps(say: Say) {
  let reminder: NodeJS.Timeout | undefined;
  const end = () => clearInterval(reminder);
  const begin = (step: string) => {
    end();
    say(`${step}…`);
    reminder = setInterval(() => say(`${step}… (still going)`), REMINDER_MS);
  };
  return { begin, end };
}
