/** A mistake that the person running the program can put right. It is shown with no stack. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  // A connection tried over several addresses fails with an empty message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  const { message } = Object(error) as { message?: unknown };
  return typeof message === 'string' ? message : String(error);
}

/** Joins text into one line and removes control characters, so that it is safe for a terminal. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, (gap) => (/\p{Cc}/u.test(gap) ? ' ' : gap)).trim();
}
