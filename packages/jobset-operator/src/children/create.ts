import {
  create,
  type Kind,
  type KubeObject,
  type Manifest,
  type ObjectMeta,
  type View,
  type WaitReason,
} from '@headway-k8s/core';
import { permanentRefusal, type Step } from '@headway-k8s/jobs';

/**
 * Creates a child. A refusal is a wait under `reason`, unless it is permanent, which fails the
 * JobSet.
 */
export function createOrFail<T extends KubeObject>(
  view: View,
  kind: Kind<T>,
  manifest: Manifest<T>,
  { reason, source }: { readonly reason: WaitReason; readonly source: string },
): Step {
  const { name = '', namespace } = manifest.metadata;
  const refusal = permanentRefusal(view, kind, { name, namespace });
  if (refusal) {
    return { fatal: { reason, message: `${source}: ${refusal.message}` } };
  }
  return { writes: [create(kind, manifest, { refusedAs: reason })] };
}

const OWN_TO_EACH_OBJECT = new Set([
  'name',
  'generateName',
  'namespace',
  'uid',
  'selfLink',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'ownerReferences',
  'finalizers',
  'managedFields',
]);

/**
 * The metadata that a child takes from its template. Unknown fields are kept, so that the API
 * server warns of a misspelling.
 */
export function inheritedMetadata(template: ObjectMeta = {}): ObjectMeta {
  return Object.fromEntries(
    Object.entries(template).filter(([key]) => !OWN_TO_EACH_OBJECT.has(key)),
  );
}
