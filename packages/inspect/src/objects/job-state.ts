// The state of any object that someone may ask about as a job, whether or not its kind is known.
import { Pod, type KubeObject } from '@headway-k8s/core';
import {
  isOfKind,
  isSuspended,
  JOB_KINDS,
  jobKindOf,
  resultOf,
  valueAt,
  type Ending,
  type JobResult,
  type Path,
} from '@headway-k8s/jobs';

const POD_ENDINGS = ['Succeeded', 'Failed'].map((phase): Ending => ({
  succeeded: phase === 'Succeeded',
  when: [{ path: ['status', 'phase'], values: [phase] }],
  details: { reason: ['status', 'reason'], message: ['status', 'message'] },
}));

/** Empty for an object that never ends. */
export function endingsOf(object: Pick<KubeObject, 'apiVersion' | 'kind'>): readonly Ending[] {
  if (isOfKind(object, Pod)) return POD_ENDINGS;
  return JOB_KINDS.find(({ kind }) => isOfKind(object, kind))?.endings ?? [];
}

/** Undefined until a job or a Pod has ended, and for any other object. */
export function resultOfAny(object: KubeObject): JobResult | undefined {
  return resultOf({ endings: endingsOf(object) }, object);
}

export function describeResult({ reason, message }: JobResult): string {
  return [reason, message].filter(Boolean).join(': ');
}

const USUAL_SUSPEND_PATHS: readonly Path[] = [
  ['spec', 'suspend'],
  ['spec', 'runPolicy', 'suspend'],
];

/**
 * The path of its suspend field. An unknown kind must have the field already, as a guessed one
 * could be stored and ignored.
 */
export function suspendPathOf(object: KubeObject): Path | undefined {
  return (
    jobKindOf(object)?.suspendPath ??
    USUAL_SUSPEND_PATHS.find((path) => typeof valueAt(object, path) === 'boolean')
  );
}

export function isAnySuspended(object: KubeObject): boolean {
  const suspendPath = suspendPathOf(object);
  return suspendPath !== undefined && isSuspended({ suspendPath }, object);
}
