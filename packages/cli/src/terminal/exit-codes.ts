export const ExitCode = {
  ok: 0,
  /** The command itself failed, as for a bad flag or a missing object. A throw gives this. */
  error: 1,
  waiting: 2,
  failed: 3,
  /** Nothing wrong was found, but too much could not be read to say that nothing is. */
  unknown: 4,
} as const;
