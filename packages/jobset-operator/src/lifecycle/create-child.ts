import {
  create,
  isMalformed,
  type Kind,
  type KubeObject,
  type Manifest,
  type View,
  type WaitReason,
} from '@headway-k8s/core';
import type { Step } from '@headway-k8s/jobs';

/** Creates a child. Any refusal is a wait under `reason`, except one that can never lift. */
export function createChild<T extends KubeObject>(
  view: View,
  kind: Kind<T>,
  manifest: Manifest<T>,
  { reason, source }: { readonly reason: WaitReason; readonly source: string },
): Step {
  const { name = '', namespace } = manifest.metadata;
  const refusal = view.refusal(kind, { name, namespace });
  if (refusal && isMalformed(refusal)) {
    return { fatal: { reason, message: `${source}: ${refusal.message}` } };
  }
  return { writes: [create(kind, manifest, { refusedAs: reason })] };
}
