import {
  create,
  type Kind,
  type KubeObject,
  type Manifest,
  type Refusal,
  type View,
} from '@headway-k8s/core';
import type { Step } from './pass.js';

/**
 * Whether the API server itself found an object wrong, so that no retry can succeed. Webhooks and
 * admission policies answer with the same codes, but can change their minds.
 */
export function isMalformed({ code, message }: Refusal): boolean {
  if (code === 422) return /^\S+ "[^"]*" is invalid/.test(message);
  if (code === 400) return /^\S+ in version "\w+" cannot be handled as a /.test(message);
  return code === 413;
}

/** Creates a child. Any refusal is a wait under `reason`, except one that can never lift. */
export function createChild<T extends KubeObject>(
  view: View,
  kind: Kind<T>,
  manifest: Manifest<T>,
  { reason, source }: { readonly reason: string; readonly source: string },
): Step {
  const { name = '', namespace } = manifest.metadata;
  const refusal = view.refusal(kind, { name, namespace });
  if (refusal && isMalformed(refusal)) {
    return { hopeless: { reason, message: `${source}: ${refusal.message}` } };
  }
  return { writes: [create(kind, manifest, { refusedAs: reason })] };
}
