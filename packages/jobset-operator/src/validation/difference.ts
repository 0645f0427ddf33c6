// A client built on Go types sends a template back in another form: empty objects come and go, zero
// values go, and quantities are rewritten. None of that is an edit.
import { parseQuantity } from '@headway-k8s/core';
import { isContainer } from '@headway-k8s/jobs';

const QUANTITY_PATH = /\.(requests|limits|overhead)\.|\.(sizeLimit|divisor)$/;
const JOB_SPEC_FIELD = /^spec\.replicatedJobs\[\d+\]\.template\.spec\.\w+$/;

function sameScalar(path: string, was: unknown, is: unknown): boolean {
  if ((was ?? '') === (is ?? '')) return true;
  // In a Job's own fields, such as backoffLimit, zero is not the default.
  if (is === undefined) return (was === 0 || was === false) && !JOB_SPEC_FIELD.test(path);
  const size = QUANTITY_PATH.test(path) ? parseQuantity(was) : undefined;
  return size !== undefined && size === parseQuantity(is);
}

/** The path of the first place where two values differ in meaning. */
export function firstDifference(path: string, was: unknown, is: unknown): string | undefined {
  if (!isContainer(was) && !isContainer(is)) return sameScalar(path, was, is) ? undefined : path;
  const before = was ?? {};
  const after = is ?? {};
  if (!isContainer(before) || !isContainer(after)) return path;
  const isList = Array.isArray(before) || Array.isArray(after);
  const from = new Map(Object.entries(before));
  const to = new Map(Object.entries(after));
  if (isList && from.size !== to.size) return path;
  for (const key of new Set([...from.keys(), ...to.keys()])) {
    const inner = isList ? `${path}[${key}]` : `${path}.${key}`;
    const difference = firstDifference(inner, from.get(key), to.get(key));
    if (difference) return difference;
  }
  return undefined;
}
