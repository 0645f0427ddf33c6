import type { FieldError } from '@headway-k8s/core';

export function errorIf(condition: unknown, field: string, message: string): FieldError[] {
  return condition ? [{ field, message }] : [];
}
