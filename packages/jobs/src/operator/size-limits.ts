import { errorIf, type FieldError } from '@headway-k8s/core';

/**
 * These limits are far above real use. An operator caches every child, and reads each in every
 * pass.
 */
const MAX_CHILDREN = 20_000;
const MAX_MEBIBYTES = 256;

interface ChildGroup {
  readonly count: number;
  /** What each child holds. It is not called if the children are too many. */
  readonly content: () => unknown;
}

/** Whether the children that one job asks for are too many, or too large together. */
export function sizeLimitErrors(
  field: string,
  noun: string,
  groups: readonly ChildGroup[],
): FieldError[] {
  const wanted = groups.filter(({ count }) => count > 0);
  const total = wanted.reduce((sum, { count }) => sum + count, 0);
  if (total > MAX_CHILDREN)
    return [{ field, message: `has ${total} ${noun}, and the limit is ${MAX_CHILDREN}` }];

  const sizes = wanted.map(({ count, content }) => count * JSON.stringify(content()).length);
  const mebibytes = Math.ceil(sizes.reduce((sum, size) => sum + size, 0) / 2 ** 20);
  return errorIf(
    mebibytes > MAX_MEBIBYTES,
    field,
    `has ${noun} of ${mebibytes} MiB in all, and the limit is ${MAX_MEBIBYTES} MiB`,
  );
}
