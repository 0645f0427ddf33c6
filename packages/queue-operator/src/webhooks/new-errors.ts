import type { FieldError } from '@headway-k8s/core';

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
  const known = old && errors.length > 0 ? errorsOf(old) : [];
  return errors.filter((a) => !known.some((b) => a.field === b.field && a.message === b.message));
}
