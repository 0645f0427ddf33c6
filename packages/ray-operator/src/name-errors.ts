import { errorIf, isDns1035Label, type FieldError, type ObjectMeta } from '@headway-k8s/core';

/** Services are named after each of these kinds, with `longest` leaving room for the suffixes. */
export function nameErrors({ name, generateName = '' }: ObjectMeta, longest: number): FieldError[] {
  // In a webhook, the API server may be yet to add five characters to a prefix.
  const whole = name || `${generateName}xxxxx`;
  return errorIf(
    !isDns1035Label(whole) || whole.length > longest,
    'metadata.name',
    `must be at most ${longest} lower-case letters, digits and inner dashes, and start with a letter`,
  );
}
