/** What is wrong with one field, such as `spec.replicatedJobs[0].name`. */
export interface FieldError {
  readonly field: string;
  readonly message: string;
}

const MOST_LISTED = 20;

export function describeFieldErrors(errors: readonly FieldError[]): string {
  const listed = errors
    .slice(0, MOST_LISTED)
    .map(({ field, message }) => (field ? `${field}: ${message}` : message));
  const rest = errors.length - listed.length;
  return [...listed, ...(rest > 0 ? [`and ${rest} more`] : [])].join('; ');
}
