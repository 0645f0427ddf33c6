// The field that stops and starts a job that no queue holds.
import { RayCronJob, RayJob, RayLabel } from '@headway-k8s/api';
import { TRAINING_KINDS } from '@headway-k8s/api/internal';
import type { KubeObject } from '@headway-k8s/core';
import { frameworkOf, type Suspendable } from '../inspect/frameworks.js';
import { isOfKind } from '../inspect/pods.js';

/** Undefined if it has no such field. One that is only guessed at could be stored and ignored. */
export function suspensionPatch(object: Suspendable, suspend: boolean): object | undefined {
  const { spec } = object;
  const isNested =
    TRAINING_KINDS.some((kind) => isOfKind(object, kind)) ||
    typeof spec?.runPolicy?.suspend === 'boolean';
  if (isNested) return { runPolicy: { suspend } };
  const hasField =
    frameworkOf(object) ?? (isOfKind(object, RayCronJob) || typeof spec?.suspend === 'boolean');
  return hasField ? { suspend } : undefined;
}

/** The API server would store the field, and Ray's operator would then call the job invalid. */
export function whyUnsuspendable(object: KubeObject): string | undefined {
  if (!isOfKind(object, RayJob)) return undefined;
  const { clusterSelector = {}, shutdownAfterJobFinishes } = (object as RayJob).spec ?? {};
  if (Object.hasOwn(clusterSelector, RayLabel.cluster))
    return 'it runs on a cluster that is not its own (spec.clusterSelector)';
  return shutdownAfterJobFinishes ? undefined : 'that needs spec.shutdownAfterJobFinishes: true';
}
