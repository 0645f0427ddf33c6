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
 * The errors that an update introduces. An object that is already invalid can then still be fixed,
 * stopped and rid of its finalizers.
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
