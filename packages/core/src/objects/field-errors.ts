/** What is wrong with one field, such as `spec.replicatedJobs[0].name`. */
export interface FieldError {
  readonly field: string;
  readonly message: string;
}

const MAX_LISTED = 20;

export function errorIf(isWrong: unknown, field: string, message: string): FieldError[] {
  return isWrong ? [{ field, message }] : [];
}

export function describeFieldErrors(errors: readonly FieldError[]): string {
  const listed = errors
    .slice(0, MAX_LISTED)
    .map(({ field, message }) => (field ? `${field}: ${message}` : message));
  const rest = errors.length - listed.length;
  return [...listed, ...(rest > 0 ? [`and ${rest} more`] : [])].join('; ');
}

/**
 * What an update adds to an object's faults. One that got in faulty can still be mended, stopped
 * and rid of its finalizers.
 */
export function newErrors<T>(
  errorsOf: (object: T) => readonly FieldError[],
  object: T,
  old: T | undefined,
): FieldError[] {
  const errors = errorsOf(object);
  const idOf = ({ field, message }: FieldError) => `${field}\n${message}`;
  const known = new Set(old && errors.length > 0 ? errorsOf(old).map(idOf) : []);
  return errors.filter((error) => !known.has(idOf(error)));
}
