// The field that stops and starts a job that no queue holds.
import { RayCronJob } from '@headway-k8s/api';
import type { KubeObject } from '@headway-k8s/core';
import { isOfKind, jobKindOf, setAt } from '@headway-k8s/jobs';
import { suspendPathOf } from '../objects/job-state.js';

/** A patch of its spec. Undefined if it has no such field. */
export function suspensionPatch(object: KubeObject, suspend: boolean): object | undefined {
  // A RayCronJob is no job, but it has the field too.
  if (isOfKind(object, RayCronJob)) return { suspend };
  const [, ...inSpec] = suspendPathOf(object) ?? [];
  if (inSpec.length === 0) return undefined;
  const patch = {};
  setAt(patch, inSpec, suspend);
  return patch;
}

export function whyUnsuspendable(object: KubeObject): string | undefined {
  return jobKindOf(object)?.whyNotSuspendable?.(object);
}
